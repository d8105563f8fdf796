package chartrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/download"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
)

// Server is a repository with an index.yaml. Call Refresh first.
type Server struct {
	base   *url.URL
	via    registry.Via
	client *http.Client
	login  access.Login
	index  *Index
}

// NewServer fails if the Secrets are unusable.
func NewServer(address string, via registry.Via) (*Server, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSuffix(address, "/index.yaml"), "/") + "/")
	if err != nil {
		return nil, download.Cause(err)
	} else if len(via.Auth[registry.DockerConfigKey]) > 0 {
		return nil, fmt.Errorf("%s is for oci:// alone: give username and password", registry.DockerConfigKey)
	}
	transport, err := via.Transport(base.Host, base.Scheme == "http")
	if err == nil {
		transport, err = access.Authorize(transport, address, via.Auth)
	}
	login := via.Hosts.Login(base, via.Proxy, via.Auth)
	return &Server{base: base, via: via, client: &http.Client{Transport: transport}, login: login}, err
}

// Retry ends the wait that follows a refusal.
func (s *Server) Retry() { s.login.Retry() }

// Refresh reads the index, unless it is still last, which may be nil. Even with
// an error it returns what to pass next time, so a broken file is parsed once.
func (s *Server) Refresh(ctx context.Context, last *Index) (*Index, error) {
	next, header := Index{}, http.Header{}
	if last != nil {
		next = *last
	}
	if next.etag != "" {
		header.Set("If-None-Match", next.etag)
	} else if next.modified != "" {
		header.Set("If-Modified-Since", next.modified)
	}
	data, reply, err := s.getIndex(ctx, header, last != nil)
	if err != nil {
		return last, s.redact(fmt.Errorf("index.yaml: %w", err))
	}
	if reply != nil {
		next.etag, next.modified = reply.Get("ETag"), settled(reply)
		if sum := blob.Sum(data); sum != next.sum {
			next.sum = sum
			next.charts, next.err = parseIndex(data)
		}
	}
	s.index = &next
	if next.err != nil {
		return s.index, s.redact(fmt.Errorf("index.yaml: %w", next.err))
	}
	return s.index, nil
}

// getIndex returns no reply if the index is known, and has not changed.
func (s *Server) getIndex(ctx context.Context, header http.Header, known bool) (data []byte, reply http.Header, err error) {
	address := s.base.JoinPath("index.yaml").String()
	err = s.login.Try(ctx, address, func() (err error) {
		data, reply, err = download.Get(ctx, s.client, address, header, maxIndexSize)
		if known && access.StatusCode(err) == http.StatusNotModified {
			return nil
		}
		return err
	})
	return data, reply, err
}

// settled returns Last-Modified once its second is over. Until then, the file
// can change again without a new date.
func settled(reply http.Header) string {
	modified, errModified := http.ParseTime(reply.Get("Last-Modified"))
	now, errNow := http.ParseTime(reply.Get("Date"))
	if errModified != nil || errNow != nil || !now.After(modified) {
		return ""
	}
	return reply.Get("Last-Modified")
}

// Versions returns the chart's versions in the index, highest first.
func (s *Server) Versions(_ context.Context, chart string) ([]string, error) {
	return s.index.charts[chart].versions, nil
}

// Locate returns a version's digest from the index, or else a hash of its address and creation time.
func (s *Server) Locate(_ context.Context, chart, version string) (string, error) {
	e := s.index.charts[chart].entries[version]
	return cmp.Or(e.digest, blob.SumJSON([]string{e.url, e.created})), nil
}

// Download returns a version's archive, checked against the index's digest if there is one.
func (s *Server) Download(ctx context.Context, chart, version, _ string) ([]byte, error) {
	e := s.index.charts[chart].entries[version]
	at, err := s.base.Parse(e.url)
	if err != nil {
		return nil, fmt.Errorf("its address in the index: %w", download.Cause(err))
	}
	data, err := s.download(ctx, at, e.digest)
	if err != nil {
		return nil, s.redact(fmt.Errorf("%s://%s%s: %w", at.Scheme, at.Host, at.Path, err))
	}
	return data, nil
}

func (s *Server) download(ctx context.Context, at *url.URL, digest string) (data []byte, err error) {
	switch at.Scheme {
	case "http", "https":
		data, err = s.getArchive(ctx, at)
	case "oci":
		var manifest string
		data, manifest, err = s.pull(ctx, at)
		if manifest == digest {
			return data, err // Such an index can give either digest.
		}
	default:
		return nil, errors.New("a chart's address must start with https://, http:// or oci://")
	}
	if err != nil || digest == "" {
		return data, err
	}
	return data, download.Check(data, digest)
}

// getArchive takes a 403 for the chart's own problem, since the index could be read.
func (s *Server) getArchive(ctx context.Context, at *url.URL) (data []byte, err error) {
	err = s.login.Try(ctx, at.Host+at.Path, func() (err error) {
		data, err = download.Archive(ctx, s.client, at.String(), maxChartSize)
		if access.StatusCode(err) == http.StatusForbidden {
			return &access.ForbiddenError{Err: err}
		}
		return err
	})
	return data, err
}

// pull reads a chart that the index has moved to a registry.
func (s *Server) pull(ctx context.Context, at *url.URL) (data []byte, manifest string, err error) {
	via := s.via
	home := strings.EqualFold(at.Host, s.base.Host)
	if !home {
		via = via.ForOtherHosts()
	}
	dir, last := path.Split(at.Path)
	chart, tag, ok := strings.Cut(last, ":")
	if !ok {
		return nil, "", errors.New("the address has no tag")
	}
	r, err := NewRegistry(v1alpha1.HelmRemote{URL: "oci://" + at.Host + dir, PlainHTTP: home && s.base.Scheme == "http"}, via)
	if err == nil {
		manifest, err = r.Locate(ctx, chart, tag)
	}
	if err == nil {
		data, err = r.Download(ctx, chart, tag, manifest)
	}
	return data, manifest, err
}

func (s *Server) redact(err error) error { return access.Redact(err, s.via.Auth, s.via.Proxy) }
