package gitserver

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ServeSSH offers the repository, under any path, to the clients that config accepts.
// It returns the server's HOST:PORT, and serves until ctx ends.
func (r *Repo) ServeSSH(ctx context.Context, config *ssh.ServerConfig) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serveConn(ctx, conn, config)
		}
	}()
	return listener.Addr().String(), nil
}

func (r *Repo) serveConn(ctx context.Context, conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opened := range channels {
		channel, requests, err := opened.Accept()
		if err != nil {
			return
		}
		var run struct{ Command string }
		request := <-requests
		if request != nil && ssh.Unmarshal(request.Payload, &run) == nil && request.Reply(true, nil) == nil {
			var exit struct{ Status uint32 }
			if r.runService(ctx, run.Command, channel) != nil {
				exit.Status = 1
			}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		}
		_ = channel.Close()
	}
}

func (r *Repo) runService(ctx context.Context, command string, channel ssh.Channel) error {
	service := "upload-pack"
	if strings.HasPrefix(command, "git-receive-pack ") {
		service = "receive-pack"
	}
	cmd := exec.CommandContext(ctx, "git", service, r.dir)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{"PATH=" + os.Getenv("PATH")}, isolated...), channel, channel.Stderr()
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(in, channel)
		_ = in.Close()
	}()
	return cmd.Run()
}
