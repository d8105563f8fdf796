package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxRetryAfter bounds the pause that a receiver can ask for.
const maxRetryAfter = 30 * time.Second

// transientError is a failure that is worth a retry.
type transientError struct {
	error
	// after is the least pause that the receiver has asked for.
	after time.Duration
}

// deliver returns errors that are safe to show: an address is often a
// credential, and a receiver can echo it.
func (s *Sender) deliver(ctx context.Context, receiver client.ObjectKey, body []byte) error {
	for attempt := 1; ; attempt++ {
		err := s.post(ctx, receiver, body)
		var transient transientError
		if !errors.As(err, &transient) {
			return err
		} else if attempt == attempts {
			return fmt.Errorf("%w, after %d attempts", err, attempts)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(s.pause<<(attempt-1), transient.after)):
		}
	}
}

func (s *Sender) post(ctx context.Context, receiver client.ObjectKey, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	request, err := s.request(ctx, receiver, body)
	if err != nil {
		return err
	}
	response, err := s.http.Do(request)
	if err != nil {
		return transientError{error: s.explain(err)}
	}
	defer response.Body.Close()

	code := response.StatusCode
	err = fmt.Errorf("it answered with status %d", code)
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("%w, and redirects are not followed", err)
	case code/100 == 5, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // A date counts as none.
		return transientError{err, min(time.Duration(seconds)*time.Second, maxRetryAfter)}
	}
	return err
}

// request reads the Secret for each attempt, so that a repair takes effect at once.
func (s *Sender) request(ctx context.Context, receiver client.ObjectKey, body []byte) (*http.Request, error) {
	secret := &corev1.Secret{}
	if err := s.secrets.Get(ctx, receiver, secret); apierrors.IsNotFound(err) {
		// It may be applied a moment after its set.
		return nil, transientError{error: errors.New("the Secret does not exist")}
	} else if err != nil {
		return nil, transientError{error: fmt.Errorf("read the Secret: %w", err)}
	}
	address := strings.TrimSpace(string(secret.Data["address"]))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("the Secret's key address must hold an http:// or https:// URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "sluice")
	if token := strings.TrimSpace(string(secret.Data["token"])); token != "" {
		request.Header.Set("X-Signature", signature(token, body))
	}
	return request, nil
}

// explain names the cause of an error of net/http, whose own text has the address.
func (s *Sender) explain(err error) error {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		errno       syscall.Errno
	)
	switch {
	case errors.As(err, &dns):
		return errors.New("its host name does not resolve")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it did not answer within %s", s.timeout)
	case errors.As(err, &certificate):
		return errors.New("its TLS certificate is not trusted")
	case errors.As(err, &errno):
		return fmt.Errorf("the connection failed: %w", errno)
	}
	return errors.New("the connection failed")
}
