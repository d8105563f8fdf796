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
func NewKey(t testing.TB) Key {
	t.Helper()
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	return Key{identity.String(), identity.Recipient().String()}
}

// Run runs sops on a file with this text and no other key, and returns what it prints.
func (k Key) Run(t testing.TB, text []byte, args ...string) ([]byte, error) {
	t.Helper()
	return k.run(t, append(args, write(t, text))...)
}

// MustRun is Run for a command that has to succeed.
func (k Key) MustRun(t testing.TB, text []byte, args ...string) []byte {
	t.Helper()
	out, err := k.Run(t, text, args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return out
}

// Set returns an encrypted file as `sops set` leaves it. value is JSON.
func (k Key) Set(t testing.TB, text []byte, index, value string) []byte {
	t.Helper()
	name := write(t, text)
	if _, err := k.run(t, "set", name, index, value); err != nil {
		t.Fatal(err)
	}
	edited, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return edited
}

func write(t testing.TB, text []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "secret.yaml")
	if err := os.WriteFile(name, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func (k Key) run(t testing.TB, args ...string) ([]byte, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), need.Program(t, "sops"), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "SOPS_AGE_KEY=" + k.Identity, "SOPS_DISABLE_VERSION_CHECK=1"}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("sops %s: %w: %s", args[0], err, &stderr)
	}
	return out, nil
}
