package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"golang.org/x/sync/semaphore"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

const uploadPack = "git-upload-pack"

// A download goes to disk, and waits there until the memory that it can take is free.
const (
	// memoryBudget is shared by all remotes of the process. A download that needs more runs alone.
	memoryBudget = 256 << 20
	// smallDownload needs no disk and does not wait, so that one repository's history holds up no other's poll.
	smallDownload = 1 << 20
)

var unpacking = semaphore.NewWeighted(memoryBudget)

// ErrTooLarge says that a download takes more room than it was given.
var ErrTooLarge = errors.New("the download is too large")

// Held says what a caller keeps in memory. The zero value has nothing yet, and keeps every file.
type Held struct {
	Scope *gittree.Scope
	// Commits are not downloaded again, and nor is what they share with others.
	Commits []gittree.Snapshot
}

func (h Held) hashes() (hashes []plumbing.Hash) {
	for _, s := range h.Commits {
		if s.Commit != "" {
			hashes = append(hashes, plumbing.NewHash(s.Commit))
		}
	}
	return hashes
}

// query is one request for objects.
type query struct {
	Held
	wants []plumbing.Hash
	// depth is the number of commits, or 0 for all.
	depth int
	// skip are commits whose whole history is not wanted.
	skip []plumbing.Hash
	// maxBytes bounds the pack, and what is read from it.
	maxBytes int64
}

// download is the answer to a query.
type download struct {
	*gittree.Loader
	pack *pack
	// cut are the commits whose parents lie beyond the depth.
	cut []plumbing.Hash
}

// download sends a query, and lets read have the answer. The server leaves out all that the held commits
// have, also outside their Scope. If a file has moved in from there, read is called again with everything.
func (r *Remote) download(ctx context.Context, q query, read func(download) error) error {
	err := r.call(ctx, uploadPack, func(server *packp.AdvRefs, send sender) error { return q.run(ctx, server, send, read) })
	if errors.Is(err, plumbing.ErrObjectNotFound) && len(q.hashes())+len(q.skip) > 0 {
		q.Commits, q.skip = nil, nil
		return r.download(ctx, q, read)
	}
	return err
}

func (q query) run(ctx context.Context, server *packp.AdvRefs, send sender, read func(download) error) error {
	req, body, err := q.encode(server)
	if err != nil {
		return err
	}
	var saved spool
	defer saved.discard()

	response := packp.NewUploadPackResponse(req)
	var need int64
	err = send(body, func(answer io.Reader) error {
		return limit(answer, q.maxBytes, func(answer io.Reader) (err error) {
			need, err = save(req, response, answer, &saved)
			return err
		})
	})
	if err != nil {
		return err
	}
	if need = min(need, memoryBudget); need > smallDownload {
		if err := unpacking.Acquire(ctx, need); err != nil {
			return err
		}
		defer unpacking.Release(need)
	}
	file, err := saved.rewind()
	if err != nil {
		return err
	}
	known := gittree.NewKnown(q.Commits...)
	objects, err := openPack(file, known, q.maxBytes)
	if err != nil {
		return err
	}
	return read(download{gittree.NewLoader(objects, known, q.Scope), objects, response.Shallows})
}

func (q query) encode(server *packp.AdvRefs) (*packp.UploadPackRequest, []byte, error) {
	// The request takes multi_ack where it is offered, as Azure DevOps demands.
	req := packp.NewUploadPackRequestFromCapabilities(server.Capabilities)
	req.Wants, req.Haves = q.wants, slices.Concat(q.skip, q.hashes())
	if q.depth > 0 && server.Capabilities.Supports(capability.Shallow) {
		req.Depth = packp.DepthCommits(q.depth)
		// Of a shallow commit, the server does not take the history for known.
		req.Shallows = slices.DeleteFunc(q.hashes(), func(hash plumbing.Hash) bool { return slices.Contains(q.skip, hash) })
		if err := req.Capabilities.Set(capability.Shallow); err != nil {
			return nil, nil, err
		}
	}
	var body bytes.Buffer
	if err := errors.Join(req.UploadRequest.Encode(&body), req.UploadHaves.Encode(&body, false)); err != nil {
		return nil, nil, err
	}
	body.WriteString("0009done\n")
	return req, body.Bytes(), nil
}

// save writes the answer's pack, and returns the memory that reading all of it would take. That
// counts the objects unpacked, since the commits of a fleet are so alike that a small pack can fill the memory.
func save(req *packp.UploadPackRequest, response *packp.UploadPackResponse, answer io.Reader, to io.Writer) (need int64, _ error) {
	if err := response.Decode(io.NopCloser(answer)); err != nil {
		return 0, err
	}
	var data io.Reader = response
	if req.Capabilities.Supports(capability.Sideband64k) {
		data = sideband.NewDemuxer(sideband.Sideband64k, data)
	} else if req.Capabilities.Supports(capability.Sideband) {
		data = sideband.NewDemuxer(sideband.Sideband, data)
	}
	err := scanPack(packfile.NewScanner(io.TeeReader(data, to)), func(_ *packfile.ObjectHeader, size int64, _ plumbing.Hash) {
		need += entryBytes + size
	})
	if err != nil {
		return 0, err
	}
	_, _ = io.Copy(io.Discard, answer) // A connection that is read to its end can be used again.
	return need, nil
}
