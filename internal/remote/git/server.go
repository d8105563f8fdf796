// Package git fetches from and pushes to Git repositories without a checkout. It
// downloads only what its caller lacks, and keeps only what that asks for, so neither
// memory nor the cost of a push grows with a repository's age or with others' files.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Limits on one call to a remote.
const (
	listTimeout     = 30 * time.Second
	transferTimeout = 5 * time.Minute
	maxRefsBytes    = 128 << 20
	maxPackBytes    = 1 << 30
)

// server carries Git's protocol. go-git's own transports hide multi_ack, ignore
// deadlines over SSH, read the user's files and drop a server's error messages.
type server interface {
	// call starts a service, and lets talk read its refs and send one request.
	call(ctx context.Context, service string, talk func(refs io.Reader, send sender) error) error
}

// sender sends a request, and hands the answer to read.
type sender func(request []byte, read func(io.Reader) error) error

// Options say how to reach a remote. The zero value is anonymous.
type Options struct {
	// Secret and Proxy are the data of Secrets, with Flux's keys.
	Secret, Proxy map[string][]byte
	// Hosts, if set, holds back calls while the server throttles, or refuses the credentials.
	Hosts *access.Hosts
}

// Remote is a repository on a server. Its errors hold no credentials.
type Remote struct {
	server  server
	secrets []map[string][]byte
	login   access.Login
	path    string
}

// NewRemote returns the repository at an HTTP, HTTPS or SSH address. It makes
// no connection.
func NewRemote(address string, o Options) (*Remote, error) {
	u, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	r := &Remote{secrets: []map[string][]byte{o.Secret, o.Proxy}, login: o.Hosts.Login(u, o.Proxy, o.Secret), path: u.Path}
	if u.Scheme == "ssh" {
		r.server, err = newSSHServer(u, o)
	} else {
		r.server, err = newHTTPServer(u, o)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// ParseURL refuses all but a server's address, so that nobody names a path on
// this machine. Its errors do not quote the address, which can hold a password.
func ParseURL(address string) (*url.URL, error) {
	if text.HasSlashedLogin(address) {
		return nil, errors.New("it must hold no credentials; write an @ of the path as %40")
	}
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh" {
		return nil, errors.New("it must be https://HOST/PATH, http://HOST/PATH or ssh://USER@HOST/PATH, " +
			"and only a port can follow HOST after a colon")
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" || strings.ContainsAny(address, "?#") {
		return nil, errors.New("it must hold no credentials, query or fragment")
	}
	return u, nil
}

// Retry ends the wait that follows a refusal of the credentials.
func (r *Remote) Retry() { r.login.Retry() }

// call gives talk the refs of a service.
func (r *Remote) call(ctx context.Context, service string, talk func(*packp.AdvRefs, sender) error) error {
	// Reading and pushing take different permissions.
	return r.login.Try(ctx, service+" "+r.path, func() error { return r.callNow(ctx, service, talk) })
}

func (r *Remote) callNow(ctx context.Context, service string, talk func(*packp.AdvRefs, sender) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	endAfter := func(timeout time.Duration) *time.Timer {
		return time.AfterFunc(timeout, func() { cancel(fmt.Errorf("the server took more than %s", timeout)) })
	}
	listing := endAfter(listTimeout)
	defer listing.Stop()
	err := r.server.call(ctx, service, func(refs io.Reader, send sender) error {
		advertised, err := readRefs(refs)
		if err != nil {
			return err
		}
		listing.Stop()
		defer endAfter(transferTimeout).Stop()
		return talk(advertised, send)
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return access.Redact(err, r.secrets...)
}

// limit lets read have at most size bytes of r.
func limit(r io.Reader, size int64, read func(io.Reader) error) error {
	limited := &io.LimitedReader{R: r, N: size}
	err := read(limited)
	if limited.N == 0 {
		return fmt.Errorf("%w: it has more than %d MiB", ErrTooLarge, size>>20)
	}
	return err
}
