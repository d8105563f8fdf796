package git

import (
	"bytes"
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// CreateBranch pushes a commit to a branch that must not exist. As with Push, callers read the result back.
func (r *Remote) CreateBranch(ctx context.Context, branch string, c *gittree.Commit) error {
	var pack bytes.Buffer
	if err := c.Pack(&pack); err != nil {
		return err
	}
	create := &packp.Command{Name: plumbing.NewBranchReferenceName(branch), New: plumbing.NewHash(c.Commit)}
	return r.call(ctx, receivePack, func(server *packp.AdvRefs, send sender) error {
		return update(server, send, []*packp.Command{create}, &pack, false)
	})
}

// Delete deletes the refs that still have the hashes given. As with Push, callers read the result back.
func (r *Remote) Delete(ctx context.Context, refs gittree.Refs) error {
	return r.call(ctx, receivePack, func(server *packp.AdvRefs, send sender) error {
		var commands []*packp.Command
		for prefix, hashes := range map[string]map[string]string{"refs/heads/": refs.Branches, "refs/tags/": refs.Tags} {
			for name, hash := range hashes {
				if old := plumbing.NewHash(hash); server.References[prefix+name] == old {
					commands = append(commands, &packp.Command{Name: plumbing.ReferenceName(prefix + name), Old: old})
				}
			}
		}
		if len(commands) == 0 {
			return nil
		}
		return update(server, send, commands, nil, false)
	})
}
