package testbed

import (
	"context"
	"fmt"
	"os"
)

// registryConfig takes the folder and the address.
const registryConfig = `version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
http: {addr: %q, secret: unused}
`

// StartRegistry runs the Distribution project's registry, without TLS or logins, and returns its address.
func (s *Stack) StartRegistry(ctx context.Context, program string) (string, error) {
	address, err := FreeAddress(ctx)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(s.Dir, "registry")
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(dir+".yaml", fmt.Appendf(nil, registryConfig, dir, address), 0o600); err != nil {
		return "", err
	}
	if _, err := s.Start("", program, "serve", dir+".yaml"); err != nil {
		return "", err
	}
	return address, AwaitListener(ctx, "the registry", address)
}
