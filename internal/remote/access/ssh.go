package access

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"

	"golang.org/x/crypto/ssh"
)

// SSH logs in to one server. It knows only its Secrets: no file, and no agent.
type SSH struct {
	address, user string
	identity      ssh.Signer
	hosts         hostKeys
	via           *url.URL
	// viaTLS is for a proxy that speaks HTTPS.
	viaTLS *tls.Config
}

// NewSSH reads secret's identity, with its password, and known_hosts.
func NewSSH(server *url.URL, secret, proxy map[string][]byte) (*SSH, error) {
	if len(secret["identity"]) == 0 || len(secret["known_hosts"]) == 0 {
		return nil, errors.New("SSH needs a Secret with the keys identity and known_hosts")
	}
	s := &SSH{
		address: net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "22")),
		user:    cmp.Or(server.User.Username(), value(secret, "username"), "git"),
	}
	var err error
	if s.hosts, err = readKnownHosts(secret["known_hosts"], s.address); err != nil {
		return nil, err
	}
	if s.via, err = streamProxy(s.address, proxy); err != nil {
		return nil, err
	}
	if s.viaTLS, err = tlsConfig(secret); err != nil {
		return nil, err
	}
	s.identity, err = ssh.ParsePrivateKey(secret["identity"])
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if s.identity, err = ssh.ParsePrivateKeyWithPassphrase(secret["identity"], []byte(value(secret, "password"))); err != nil {
			return nil, errors.New("identity has a passphrase, and password does not open it")
		}
	} else if err != nil {
		return nil, fmt.Errorf("identity: %w", err)
	}
	return s, nil
}

// Dial logs in. The connection closes when ctx ends, which it must, since the
// library's own calls heed no context.
func (s *SSH) Dial(ctx context.Context) (*ssh.Client, error) {
	const handshakeTimeout = 2 * connectTimeout
	tooSlow := fmt.Errorf("the SSH handshake took more than %s", handshakeTimeout)
	connecting, cancel := context.WithTimeoutCause(ctx, handshakeTimeout, tooSlow)
	defer cancel()
	conn, err := dial(connecting, s.address, s.via, s.viaTLS)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() }
	context.AfterFunc(ctx, hangUp)
	defer context.AfterFunc(connecting, hangUp)()

	client, channels, requests, err := ssh.NewClientConn(idleTimeoutConn{conn, idleTimeout}, s.address, &ssh.ClientConfig{
		User: s.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(s.identity)},
		HostKeyCallback: s.hosts.check, HostKeyAlgorithms: s.hosts.algorithms(),
	})
	_, broken := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return ssh.NewClient(client, channels, requests), nil
	case connecting.Err() != nil:
		return nil, context.Cause(connecting)
	case broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrDenied, err)
}
