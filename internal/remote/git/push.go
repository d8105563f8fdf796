package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

// ErrRefused says that the server was offered a commit, and turned it down.
var ErrRefused = errors.New("the server refuses the commit")

// Push moves a branch from the commit's parent to the commit. The server
// refuses if the branch is anywhere else, so a push never undoes another's.
//
// Neither result is proof: a reply can be lost, and a proxy can answer for a
// push that it dropped. Callers read the tip back.
func (r *Remote) Push(ctx context.Context, branch string, c *gittree.Commit) error {
	var pack bytes.Buffer
	if err := c.Pack(&pack); err != nil {
		return err
	}
	return r.call(ctx, transferTimeout, "git-receive-pack", func(advertised *packp.AdvRefs, send sender) error {
		ref := plumbing.NewBranchReferenceName(branch)
		if advertised.References[ref.String()] != c.Parent {
			return errors.New("the branch has moved")
		}
		req := packp.NewReferenceUpdateRequestFromCapabilities(advertised.Capabilities)
		req.Commands = []*packp.Command{{Name: ref, Old: c.Parent, New: plumbing.NewHash(c.Commit)}}
		req.Packfile = io.NopCloser(&pack)
		if err := addTags(c, req, advertised); err != nil {
			return err
		}
		if advertised.Capabilities.Supports(capability.Sideband64k) {
			if err := req.Capabilities.Set(capability.Sideband64k); err != nil {
				return err
			}
		}
		var request bytes.Buffer
		if err := req.Encode(&request); err != nil {
			return err
		}
		err := send(request.Bytes(), func(answer io.Reader) error { return readReport(req, answer) })
		if access.StatusCode(err) == http.StatusRequestEntityTooLarge {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
		return err
	})
}

func readReport(req *packp.ReferenceUpdateRequest, answer io.Reader) error {
	// A hook explains its refusal on the side band.
	var output access.ServerOutput
	if req.Capabilities.Supports(capability.Sideband64k) {
		bands := sideband.NewDemuxer(sideband.Sideband64k, answer)
		bands.Progress = &output
		answer = bands
	}
	report := packp.NewReportStatus()
	err := report.Decode(answer)
	// Hanging up would end the hooks that follow a push, and with them its webhooks.
	_, _ = io.Copy(io.Discard, answer)
	if err != nil {
		return output.Explain(fmt.Errorf("read the server's report: %w", err))
	} else if err := report.Error(); err != nil {
		return output.Explain(fmt.Errorf("%w (%w)", ErrRefused, err))
	}
	return nil
}

// addTags makes the tags change together with the branch, or not at all. A new
// tag's old value is none, so no tag ever moves.
func addTags(c *gittree.Commit, req *packp.ReferenceUpdateRequest, server *packp.AdvRefs) error {
	for _, tag := range c.NewTags {
		req.Commands = append(req.Commands, &packp.Command{Name: plumbing.NewTagReferenceName(tag), New: plumbing.NewHash(c.Commit)})
	}
	for tag, hash := range c.DeleteTags {
		req.Commands = append(req.Commands, &packp.Command{Name: plumbing.NewTagReferenceName(tag), Old: plumbing.NewHash(hash)})
	}
	if len(req.Commands) == 1 {
		return nil
	}
	if !server.Capabilities.Supports(capability.Atomic) {
		return errors.New("the server cannot push a branch and its tags atomically")
	}
	return req.Capabilities.Set(capability.Atomic)
}
