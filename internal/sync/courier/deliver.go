package courier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/text"
)

// trip is one try to give a site's tag what its order says. It shares nothing that changes.
type trip struct {
	*Job
	order delivery.Order
	// known is the site's record, and seen is what the last trip has found in its place.
	known artifact.Site
	seen  sighting
	// deep is set if a tag that is right is to have its blobs checked too.
	deep bool
}

// sighting is a manifest that Sluice did not expect at a tag.
type sighting struct {
	digest string
	at     time.Time
}

// outcome has at most one of digest, seen, noSite and missing. With none of them, the tag is held.
type outcome struct {
	// digest and commit are those of the artifact that the tag now has. moved is set if this trip has moved it there.
	digest, commit string
	moved          bool
	// seen may be replaced once Git has been read again.
	seen sighting
	// noSite is set if a guess was wrong.
	noSite bool
	// missing is set if a tag that is held has been deleted.
	missing bool
}

// refusedError is a failure that says nothing about the registry.
type refusedError struct{ error }

var errClosed = errors.New("the window has closed")

func (t trip) run(ctx context.Context) (out outcome, err error) {
	err = t.Registry.Write(ctx, t.order.Site, func(w *registry.Writer) (err error) {
		out, err = t.deliver(ctx, w)
		return err
	})
	if errors.Is(err, errClosed) {
		return outcome{}, nil
	}
	return out, err
}

func (t trip) deliver(ctx context.Context, w *registry.Writer) (outcome, error) {
	held, err := w.Manifest(ctx, t.Destination.Tag)
	if err != nil {
		return outcome{}, err
	}
	origin, digest := artifact.OriginOf(t.Ledger.Remote, t.order.Site), blob.Sum(held)
	claimed, commit := artifact.Claimed(held)
	if t.order.Guessed && (!claimed.SameBranch(origin) || claimed.Folder != origin.Folder) {
		return outcome{noSite: true}, nil
	} else if t.order.Refused != "" {
		return outcome{missing: held == nil && t.known.Known()}, nil
	}
	layer, err := artifact.Pack(t.order.Dir)
	if err != nil {
		return outcome{}, refusedError{err}
	}
	switch remade := layer.Image(origin, commit); {
	// Only a manifest that can be made again from Git is signed, since others may be able to push too.
	case commit != "" && remade.Digest() == digest:
		return outcome{digest: digest, commit: commit}, t.mend(ctx, w, remade)
	case t.open(held) != nil:
		return outcome{missing: held == nil && t.known.Known()}, nil
	case held == nil, t.known.Known() && t.known.Digests[0] == digest:
	case !slices.Contains(t.known.Digests, digest) && !t.owns(claimed, origin):
		return outcome{}, refusedError{foreign(claimed)}
	// A later manager may have put it there. If so, Git has shown its folder ever since.
	case t.seen.digest != digest || !t.seen.at.Before(t.Polled):
		return outcome{seen: sighting{digest, time.Now()}}, nil
	}
	return t.push(ctx, w, layer, origin, held)
}

// mend puts back what the registry has lost of the artifact that a tag has.
func (t trip) mend(ctx context.Context, w *registry.Writer, image artifact.Image) error {
	if t.deep {
		if err := w.Upload(ctx, image); err != nil {
			return err
		}
	}
	return t.sign(ctx, w, image.Digest())
}

// push replaces the manifest that the tag has, which is nil if there is no tag.
func (t trip) push(ctx context.Context, w *registry.Writer, layer artifact.Layer, origin artifact.Origin, held []byte) (outcome, error) {
	commit := t.Commit
	if t.known.Tree == t.order.Dir.Hash() {
		commit = t.known.Commit // A tag that was deleted comes back with the digest that its cluster has.
	}
	image := layer.Image(origin, commit)
	if err := w.Push(ctx, image, image.Digest()); err != nil {
		return outcome{}, err
	}
	if err := t.sign(ctx, w, image.Digest()); err != nil {
		return outcome{}, err
	}
	err := w.Move(ctx, t.Destination.Tag, held, image, func() error { return t.open(held) })
	return outcome{digest: image.Digest(), commit: commit, moved: true}, err
}

// owns reports whether Sluice may replace a manifest that claims an origin. A tag that it has moved before is
// its own to mend, unless another Repository has it: the two would have the cluster prune each other's objects.
func (t trip) owns(claimed, origin artifact.Origin) bool {
	if t.known.Known() {
		return claimed.Folder == "" || claimed.SameBranch(origin)
	}
	return claimed.SameBranch(origin) && (claimed.Folder == "" || claimed.Folder == origin.Folder)
}

func foreign(claimed artifact.Origin) error {
	what := "something that Sluice has not pushed"
	if claimed.Folder != "" {
		what = fmt.Sprintf("the folder %.100q of the branch %.60q of %.150q",
			claimed.Folder, claimed.Branch, text.WithoutLogin(claimed.URL))
	}
	return fmt.Errorf("the tag has %s; delete it, or choose another spec.artifacts.url", what)
}

// open fails unless the tag may leave a manifest now, or with nil, be made.
func (t trip) open(held []byte) error {
	if !t.order.Open(t.Clock.Now()) && (held != nil || !t.order.Predates) {
		return errClosed
	}
	return nil
}

func (t trip) sign(ctx context.Context, w *registry.Writer, digest string) error {
	if t.Signer == nil {
		return nil
	}
	tag := artifact.SignatureTag(digest)
	signatures, err := w.Manifest(ctx, tag)
	if err != nil {
		return err
	}
	image, added, err := t.Signer.Sign(t.Destination.Repository(t.order.Site), digest, signatures)
	switch {
	case added:
		return w.Push(ctx, image, tag)
	case err == nil && t.deep:
		return w.Upload(ctx, image)
	}
	return err
}
