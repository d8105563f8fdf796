// Package download reads one file over HTTP, within limits on size and time.
package download

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// Timeout bounds one download.
const Timeout = 5 * time.Minute

// Get returns a file of at most limit bytes, and the headers that it came with.
func Get(ctx context.Context, client *http.Client, address string, header http.Header, limit int64) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("the download takes more than %s", Timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, Cause(err)
	}
	req.Header = header
	resp, err := access.Do(client, req)
	if err != nil {
		return nil, nil, Cause(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, nil, &access.StatusError{Code: resp.StatusCode}
	}
	data, err := Read(resp.Body, resp.ContentLength, limit)
	return data, resp.Header, Cause(err)
}

// Archive is Get for a file that is compressed already. Some servers label that
// as an encoding, which would have it unzipped on the way.
func Archive(ctx context.Context, client *http.Client, address string, limit int64) ([]byte, error) {
	data, _, err := Get(ctx, client, address, http.Header{"Accept-Encoding": {"identity"}}, limit)
	return data, err
}

// Read refuses more than limit bytes, at once if that many are announced.
func Read(r io.Reader, announced, limit int64) ([]byte, error) {
	if announced <= limit {
		data, err := io.ReadAll(io.LimitReader(r, limit+1))
		if int64(len(data)) <= limit {
			return data, err
		}
	}
	return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
}

// Cause returns why a request failed, in words that hold from one try to the next:
// without the URL, which can have a token, a local port or the server's page.
func Cause(err error) error {
	if e, ok := errors.AsType[*access.StatusError](err); ok {
		return e
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		return Cause(e.Err)
	} else if e, ok := errors.AsType[*net.OpError](err); ok && e.Source != nil {
		return e.Err
	}
	return err
}

var algorithms = map[string]func() hash.Hash{"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// Check compares data with a digest of the form ALGORITHM:HEX.
func Check(data []byte, digest string) error {
	name, want, _ := strings.Cut(digest, ":")
	algorithm, ok := algorithms[name]
	if !ok {
		return fmt.Errorf("the digest %.140q cannot be checked: it must be sha256, sha384 or sha512", digest)
	}
	h := algorithm()
	h.Write(data)
	if got := hex.EncodeToString(h.Sum(nil)); got != want {
		return fmt.Errorf("its digest is %s:%s, but %.140q was announced", name, got, digest)
	}
	return nil
}
