package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/access"
)

const receivePack = "git-receive-pack"

// ErrRefused says that the server was offered a push, and turned it down.
var ErrRefused = errors.New("the server refuses the push")

var errMoved = errors.New("the branch has moved")

// Atomic reports whether the server can change several refs together, or not at all.
// Azure DevOps and CodeCommit cannot.
func (r *Remote) Atomic(ctx context.Context) (atomic bool, err error) {
	err = r.call(ctx, receivePack, func(server *packp.AdvRefs, _ sender) error {
		atomic = server.Capabilities.Supports(capability.Atomic)
		return nil
	})
	return atomic, err
}

// Push moves a branch from the commit's parent to the commit. The server
// refuses if the branch is anywhere else, so a push never undoes another's.
// The commit's NewTags need a server that is Atomic.
//
// If the branch has moved, rebase, which may be nil, can give a commit on its new tip.
// It is called with the connection open, so that nothing is left to do but to send that.
//
// Neither result is proof: a reply can be lost, and a proxy can answer for a
// push that it dropped. Callers read the tip back.
func (r *Remote) Push(ctx context.Context, branch string, c *gittree.Commit, rebase func() *gittree.Commit) error {
	ref, tagsWentFirst := plumbing.NewBranchReferenceName(branch), false
	talk := func(server *packp.AdvRefs, send sender) error {
		if server.References[ref.String()] != c.Parent {
			if rebase == nil {
				return errMoved
			} else if c = rebase(); c == nil {
				return errMoved
			}
		}
		var pack bytes.Buffer
		if err := c.Pack(&pack); err != nil {
			return err
		}
		move := &packp.Command{Name: ref, Old: c.Parent, New: plumbing.NewHash(c.Commit)}
		tags := tagCommands(c)
		switch {
		case len(tags) == 0 || tagsWentFirst:
			return update(server, send, []*packp.Command{move}, &pack, false)
		case server.Capabilities.Supports(capability.Atomic):
			return update(server, send, append([]*packp.Command{move}, tags...), &pack, true)
		case len(c.NewTags) > 0:
			return errors.New("the server cannot push a branch and its tags atomically")
		}
		// Delete the tags first, or each refusal would leave one more commit that says they are gone.
		tagsWentFirst = true
		return update(server, send, tags, nil, false)
	}
	if err := r.call(ctx, receivePack, talk); err != nil || !tagsWentFirst {
		return err
	}
	return r.call(ctx, receivePack, talk)
}

// tagCommands gives a new tag no old value, so no tag ever moves.
func tagCommands(c *gittree.Commit) []*packp.Command {
	var commands []*packp.Command
	for _, tag := range c.NewTags {
		commands = append(commands, &packp.Command{Name: plumbing.NewTagReferenceName(tag), New: plumbing.NewHash(c.Commit)})
	}
	for tag, hash := range c.DeleteTags {
		commands = append(commands, &packp.Command{Name: plumbing.NewTagReferenceName(tag), Old: plumbing.NewHash(hash)})
	}
	return commands
}

// CreateTags points tags at commits that the server has. It moves no tag that
// exists. Some can succeed while others fail, so callers read the tags back.
func (r *Remote) CreateTags(ctx context.Context, commits map[string]string) error {
	// The protocol wants a pack, even with nothing in it.
	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, memory.NewStorage(), false).Encode(nil, 0); err != nil {
		return err
	}
	talk := func(server *packp.AdvRefs, send sender) error {
		var commands []*packp.Command
		for _, tag := range slices.Sorted(maps.Keys(commits)) {
			if ref := plumbing.NewTagReferenceName(tag); server.References[ref.String()].IsZero() {
				commands = append(commands, &packp.Command{Name: ref, New: plumbing.NewHash(commits[tag])})
			}
		}
		if len(commands) == 0 {
			return nil
		}
		return update(server, send, commands, &pack, false)
	}
	// Tags can take a permission of their own, and the lack of that must not hold back the branch.
	return r.login.Try(ctx, "tag "+r.path, func() error { return r.callNow(ctx, receivePack, talk) })
}

// update sends one request. pack is nil if the commands only delete.
func update(server *packp.AdvRefs, send sender, commands []*packp.Command, pack io.Reader, atomic bool) error {
	req := packp.NewReferenceUpdateRequestFromCapabilities(server.Capabilities)
	req.Commands = commands
	if pack != nil {
		req.Packfile = io.NopCloser(pack)
	}
	if atomic {
		if err := req.Capabilities.Set(capability.Atomic); err != nil {
			return err
		}
	}
	if server.Capabilities.Supports(capability.Sideband64k) {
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
