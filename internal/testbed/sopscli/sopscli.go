// Package sopscli runs the real sops program with an age key.
package sopscli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"filippo.io/age"

	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// Key is an age identity and its public key.
type Key struct{ Identity, Recipient string }

// NewKey returns a new key.
func NewKey(tb testing.TB) Key {
	tb.Helper()
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		tb.Fatal(err)
	}
	return Key{identity.String(), identity.Recipient().String()}
}

// Run runs sops on a file with this text and no other key, and returns what it prints.
func (k Key) Run(tb testing.TB, text []byte, args ...string) ([]byte, error) {
	tb.Helper()
	return k.run(tb, append(args, write(tb, text))...)
}

// MustRun is Run for a command that has to succeed.
func (k Key) MustRun(tb testing.TB, text []byte, args ...string) []byte {
	tb.Helper()
	out, err := k.Run(tb, text, args...)
	if err != nil {
		tb.Fatalf("%v\n%s", err, text)
	}
	return out
}

// Set returns an encrypted file as `sops set` leaves it. value is JSON.
func (k Key) Set(tb testing.TB, text []byte, index, value string) []byte {
	tb.Helper()
	name := write(tb, text)
	if _, err := k.run(tb, "set", name, index, value); err != nil {
		tb.Fatal(err)
	}
	edited, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return edited
}

func write(tb testing.TB, text []byte) string {
	tb.Helper()
	name := filepath.Join(tb.TempDir(), "secret.yaml")
	if err := os.WriteFile(name, text, 0o600); err != nil {
		tb.Fatal(err)
	}
	return name
}

func (k Key) run(tb testing.TB, args ...string) ([]byte, error) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), need.Program(tb, "sops"), args...)
	cmd.Dir = tb.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "SOPS_AGE_KEY=" + k.Identity, "SOPS_DISABLE_VERSION_CHECK=1"}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("sops %s: %w: %s", args[0], err, &stderr)
	}
	return out, nil
}
