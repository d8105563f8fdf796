package git

import (
	"context"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// closeTimeout bounds the wait for a server's last error output.
const closeTimeout = 2 * time.Second

// sshServer runs Git's programs over SSH, with a connection for each call.
type sshServer struct {
	login *access.SSH
	// path is quoted for the server's shell.
	path string
}

func newSSHServer(address *url.URL, o Options) (*sshServer, error) {
	login, err := access.NewSSH(address, o.Secret, o.Proxy)
	path := address.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return &sshServer{login, "'" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(path) + "'"}, err
}

func (s *sshServer) call(ctx context.Context, service string, talk func(io.Reader, sender) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := s.login.Dial(ctx)
	if err != nil {
		return err
	}
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	var output access.ServerOutput
	session.Stderr = &output
	in, err := session.StdinPipe()
	if err != nil {
		return err
	}
	out, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	if err := session.Start(service + " " + s.path); err != nil {
		return err
	}

	// A server that refuses stops reading, so only its answer tells the outcome.
	write := func(request []byte) {
		_, _ = in.Write(request)
		_ = in.Close()
	}
	sent := false
	err = talk(out, func(request []byte, read func(io.Reader) error) error {
		sent = true
		go write(request)
		return read(out)
	})
	if !sent {
		go write(pktline.FlushPkt)
	}
	defer time.AfterFunc(closeTimeout, hangUp).Stop()
	_ = session.Wait()
	return output.Explain(err)
}
