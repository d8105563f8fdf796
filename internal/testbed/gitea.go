package testbed

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// GiteaUser owns everything in a Gitea.
const GiteaUser = "owner"

// giteaConfig keeps Gitea in its folder and on loopback.
const giteaConfig = `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
PROTOCOL = https
DOMAIN = 127.0.0.1
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = https://127.0.0.1:%[2]s/
LOCAL_ROOT_URL = https://127.0.0.1:%[2]s/
CERT_FILE = %[1]s/tls.crt
KEY_FILE = %[1]s/tls.key
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = %[3]s
SSH_ROOT_PATH = %[1]s/ssh
OFFLINE_MODE = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[webhook]
ALLOWED_HOST_LIST = loopback
`

// Gitea is a real Gitea, with HTTPS and its own SSH server.
type Gitea struct {
	// HTTPS and SSH are each a HOST:PORT.
	HTTPS, SSH string
	// Secret logs its user in over HTTPS, who is GiteaUser unless AddUser made it.
	Secret map[string][]byte

	client *http.Client
	// program runs with the flags in place.
	program string
	place   []string
}

// StartGitea runs program with a certificate that ca has signed, until the stack stops.
func (s *Stack) StartGitea(ctx context.Context, program string, ca, cert, key []byte) (*Gitea, error) {
	password := rand.Text()
	g := &Gitea{Secret: map[string][]byte{"username": []byte(GiteaUser), "password": []byte(password), "ca.crt": ca}}
	var err error
	if g.HTTPS, err = FreeAddress(ctx); err != nil {
		return nil, err
	}
	if g.SSH, err = FreeAddress(ctx); err != nil {
		return nil, err
	}
	if g.client, err = access.Client("https://"+g.HTTPS, g.Secret, nil); err != nil {
		return nil, err
	}
	_, httpsPort, _ := net.SplitHostPort(g.HTTPS)
	_, sshPort, _ := net.SplitHostPort(g.SSH)
	dir := filepath.Join(s.Dir, "gitea")
	config := filepath.Join(dir, "app.ini")
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600),
		os.WriteFile(config, fmt.Appendf(nil, giteaConfig, dir, httpsPort, sshPort), 0o600),
	); err != nil {
		return nil, err
	}
	g.program, g.place = program, []string{"--config", config, "--work-path", dir}
	if _, err := Run(ctx, os.DevNull, program, append([]string{"migrate"}, g.place...)...); err != nil {
		return nil, err
	}
	if err := g.createUser(ctx, GiteaUser, password); err != nil {
		return nil, err
	}
	if _, err := s.Start(os.DevNull, program, append([]string{"web"}, g.place...)...); err != nil {
		return nil, err
	}
	return g, Poll(ctx, "Gitea to answer", func() error { return g.API(ctx, http.MethodGet, "user", "") })
}

func (g *Gitea) createUser(ctx context.Context, name, password string) error {
	_, err := Run(ctx, os.DevNull, g.program, append([]string{
		"admin", "user", "create", "--username", name, "--password", password, "--email", name + "@example.com",
		"--must-change-password=false",
	}, g.place...)...)
	return err
}

// AddUser returns the same Gitea as a new user reaches it.
func (g *Gitea) AddUser(ctx context.Context, name string) (_ *Gitea, err error) {
	other, password := *g, rand.Text()
	other.Secret = map[string][]byte{"username": []byte(name), "password": []byte(password), "ca.crt": g.Secret["ca.crt"]}
	if other.client, err = access.Client("https://"+g.HTTPS, other.Secret, nil); err != nil {
		return nil, err
	}
	return &other, g.createUser(ctx, name, password)
}

// API sends JSON to a path below /api/v1.
func (g *Gitea) API(ctx context.Context, method, path, body string) error {
	return g.call(ctx, method, path, body, func(answer io.Reader) error {
		_, err := io.Copy(io.Discard, answer)
		return err
	})
}

// Get decodes what the API has at a path.
func (g *Gitea) Get(ctx context.Context, path string, into any) error {
	return g.call(ctx, http.MethodGet, path, "", func(answer io.Reader) error { return json.NewDecoder(answer).Decode(into) })
}

func (g *Gitea) call(ctx context.Context, method, path, body string, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, method, "https://"+g.HTTPS+"/api/v1/"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := access.Do(g.client, req)
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	defer resp.Body.Close()
	return read(resp.Body)
}

// URL returns the address of one of GiteaUser's repositories, for https or ssh.
func (g *Gitea) URL(scheme, name string) string {
	host := map[string]string{"https": g.HTTPS, "ssh": "git@" + g.SSH}[scheme]
	return fmt.Sprintf("%s://%s/%s/%s.git", scheme, host, GiteaUser, name)
}
