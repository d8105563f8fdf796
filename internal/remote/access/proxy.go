package access

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/sluice-gitops/sluice/internal/text"
)

// proxyURL returns the proxy with its credentials, or nil for no Secret.
func proxyURL(proxy map[string][]byte) (*url.URL, error) {
	if proxy == nil {
		return nil, nil
	}
	if text.HasSlashedLogin(value(proxy, "address")) {
		return nil, errors.New("the proxy's address has a login with a slash: move it to the keys username and password")
	}
	// The parser's error would quote the address, which can hold a password.
	via, err := url.Parse(value(proxy, "address"))
	if err != nil || via.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, via.Scheme) {
		return nil, errors.New("the proxy's address must start with http://, https:// or socks5://, and name a host")
	}
	if user, password := value(proxy, "username"), value(proxy, "password"); user != "" {
		via.User = url.UserPassword(user, password)
	} else if password != "" {
		return nil, errors.New("the proxy's password needs a username")
	}
	return via, nil
}

// streamProxy returns the proxy for what is not HTTP: the Secret's, or else that
// of ALL_PROXY, unless NO_PROXY names the address.
func streamProxy(address string, proxy map[string][]byte) (*url.URL, error) {
	if proxy != nil {
		return proxyURL(proxy)
	}
	environment := httpproxy.FromEnvironment()
	environment.HTTPSProxy = cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	via, err := environment.ProxyFunc()(&url.URL{Scheme: "https", Host: address})
	if via == nil {
		return nil, err
	}
	return proxyURL(map[string][]byte{"address": []byte(via.String())})
}

// dial connects to address, through via unless that is nil.
func dial(ctx context.Context, address string, via *url.URL, config *tls.Config) (net.Conn, error) {
	if via == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	proxy := net.JoinHostPort(via.Hostname(), port(via))
	var direct socks.ContextDialer = dialer
	switch via.Scheme {
	case "https":
		direct = &tls.Dialer{NetDialer: dialer, Config: config}
	case "socks5", "socks5h":
		through, err := socks.FromURL(via, dialer)
		if err != nil {
			return nil, err
		}
		if through, ok := through.(socks.ContextDialer); ok {
			return through.DialContext(ctx, "tcp", address)
		}
		return nil, errors.ErrUnsupported
	}
	conn, err := direct.DialContext(ctx, "tcp", proxy)
	if err != nil {
		return nil, fmt.Errorf("reach the proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	tunneled, err := tunnel(conn, address, via.User)
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("go through the proxy: %w", causeOf(ctx, err))
	}
	return tunneled, nil
}

func tunnel(conn net.Conn, address string, user *url.Userinfo) (net.Conn, error) {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+basic(user.Username(), password))
	}
	if err := req.Write(conn); err != nil {
		return nil, err
	}
	header := bufio.NewReader(io.LimitReader(conn, maxOutputBytes))
	resp, err := http.ReadResponse(header, req) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	} else if err := tunnelRefused(resp); err != nil {
		return nil, err
	}
	// An SSH server speaks first, so its greeting can have come with the header.
	return bufferedConn{conn, io.MultiReader(io.LimitReader(header, int64(header.Buffered())), conn)}, nil
}

// tunnelRefused keeps a proxy's answer to CONNECT from passing for the server's.
func tunnelRefused(resp *http.Response) error {
	switch code := resp.StatusCode; {
	case code/100 == 2:
		return nil
	case code == http.StatusProxyAuthRequired:
		return &StatusError{code}
	default:
		return fmt.Errorf("the proxy answers %d %s", code, http.StatusText(code))
	}
}

type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
