package access

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// idleTimeoutTransport is a RoundTripper with an idle timeout: it ends a request once no byte has moved for limit.
type idleTimeoutTransport struct {
	next  http.RoundTripper
	limit time.Duration
}

func (t idleTimeoutTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(t.limit, func() { cancel(fmt.Errorf("the server was silent for %s", t.limit)) })
	req = req.WithContext(ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = sentBody{req.Body, func() { timer.Reset(t.limit) }}
	}
	resp, err := t.next.RoundTrip(req)
	timer.Stop()
	if err != nil {
		err = causeOf(ctx, err)
		cancel(nil)
		return nil, err
	}
	body := resp.Body
	resp.Body = receivedBody{
		read: func(p []byte) (int, error) {
			// The timer runs only during a read, so a slow caller does not time out.
			timer.Reset(t.limit)
			defer timer.Stop()
			n, err := body.Read(p)
			return n, causeOf(ctx, err)
		},
		close: func() error {
			defer cancel(nil)
			return body.Close()
		},
	}
	return resp, nil
}

// causeOf replaces a failure with the reason why ctx has ended, if it has.
func causeOf(ctx context.Context, err error) error {
	if err != nil && !errors.Is(err, io.EOF) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type sentBody struct {
	io.ReadCloser
	moved func()
}

func (b sentBody) Read(p []byte) (int, error) {
	b.moved()
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	read  func([]byte) (int, error)
	close func() error
}

func (b receivedBody) Read(p []byte) (int, error) { return b.read(p) }
func (b receivedBody) Close() error               { return b.close() }

// idleTimeoutConn fails once no byte has moved in either direction for limit.
type idleTimeoutConn struct {
	net.Conn
	limit time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // Only a closed connection refuses, and says so below.
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
