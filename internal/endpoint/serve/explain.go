package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/report/explain"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Tracing is what explaining a value needs. Only the manager has it, so the manager does the explaining.
type Tracing struct {
	Workers *worker.Pool
	Inputs  hydrate.Inputs
	// Live reads the Secret of a Repository that encrypts.
	Live client.Reader
	// History returns up to depth commits of a Repository's branch with one folder, and whether
	// there is no older one.
	History func(ctx context.Context, repo *v1alpha1.Repository, folder string, depth int) ([]gittree.Revision, bool, error)
}

// Question asks where a field of an object came from.
type Question struct {
	Object, Field string
	// Published passes over a waiting draft.
	Published bool
}

// Explain answers for h's waiting draft, or else for its folder in Git.
func (c *Client) Explain(ctx context.Context, h *v1alpha1.Hydration, q Question) (*explain.Explanation, error) {
	query := url.Values{"object": {q.Object}, "field": {q.Field}, "published": {strconv.FormatBool(q.Published)}}
	a, err := c.read(ctx, originView, h, query)
	if err != nil {
		return nil, err
	}
	return decode[explain.Explanation](a.get, a.Explanation)
}

// explainRequest gathers what one Question needs.
type explainRequest struct {
	*walk
	explain.Folder
	// draft or else commit holds the folder.
	draft, commit string
	// drafted is the digest of a blueprint that the Hydration itself has rendered.
	drafted string
}

func (w *walk) origin(ctx context.Context, h *v1alpha1.Hydration, query url.Values) error {
	if h.Spec.AsBlueprint != nil {
		return errors.New("a published blueprint cannot be explained")
	}
	tracing := w.port.options.Tracing
	drafter := hydrate.NewDrafter(w.Reader, tracing.Inputs, tracing.Workers)
	drafter.Live = tracing.Live
	folder := explain.Folder{Hydration: h, Get: w.Store.Getter(ctx), Objects: drafter.Objects(ctx, h)}
	q := &explainRequest{walk: w, Folder: folder}
	current, read, errCurrent := drafter.Blueprint(ctx, h)
	q.Current = func() (lock.Blueprint, error) { return current, errCurrent }
	q.Read = func(b lock.Blueprint) (render.Source, error) {
		if errCurrent == nil && b.Digest == current.Digest {
			return read()
		}
		return q.earlierBlueprint(ctx, b)
	}
	q.History = func(depth int) ([]explain.Version, bool, error) { return q.versions(ctx, depth) }
	var err error
	if query.Get("published") != "true" && draft.Unpublished(&h.Status) {
		err = q.openDraft(ctx)
	}
	if err == nil && q.draft == "" {
		err = q.openPublished(ctx)
	}
	if err == nil {
		err = drafter.PrepareReplay(ctx, &q.Folder)
	}
	if err != nil {
		return err
	}
	answer, err := tracing.Workers.Explain(ctx, q.Folder, query.Get("object"), query.Get("field"))
	if err != nil {
		return err
	}
	answer.Draft, answer.Commit = q.draft, q.commit
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	w.ending.Explanation = blob.Sum(data)
	return w.out.blob(data)
}

// openDraft makes the waiting draft the folder to explain, unless it writes no folder.
func (q *explainRequest) openDraft(ctx context.Context) error {
	digest := q.Hydration.Status.Draft.Digest
	write, err := q.readDraft(ctx, digest)
	if write != nil {
		q.draft = digest
		q.Output = write.Output
		q.Render = cmp.Or(write.Render, write.Output)
		q.Fingerprints = []string{write.Fingerprint}
	}
	return err
}

// readDraft notes the inputs of a draft, and returns its Write, if it has one.
func (q *explainRequest) readDraft(ctx context.Context, digest string) (*draft.Write, error) {
	d, err := store.Read[draft.Draft](ctx, q.Store, digest)
	if err != nil || d.Write == nil {
		return nil, err
	} else if d.Owner != draft.OwnerOf(q.Hydration) {
		return nil, errForeign
	}
	q.Recorded = &d.Write.Inputs
	// Do not trust a rollback's digest: its inputs come from a lock, where people can write anything.
	if q.Recorded.RestoredFrom == "" {
		q.drafted = q.Recorded.Blueprint.Digest
	}
	return d.Write, nil
}

func (q *explainRequest) openPublished(ctx context.Context) error {
	_, f, err := q.folderOf(ctx, q.Hydration)
	if err != nil {
		return err
	}
	q.commit = f.Commit
	q.Output = f.Files
	q.Render = f.Lock.Pure()
	// The status knows of renders that needed no commit.
	if p := q.Hydration.Status.Published; p.Digest == f.Lock.Draft {
		q.Render = cmp.Or(p.Render, p.Output)
		q.Fingerprints = []string{p.Fingerprint}
	}
	if q.Render != f.Lock.Pure() {
		return nil
	}
	q.Fingerprints = append(q.Fingerprints, f.Lock.Fingerprint)
	if write, _ := q.readDraft(ctx, f.Lock.Draft); write != nil {
		return nil
	}
	// A rebuilt store has no published drafts. If Git fails too, the current inputs may do.
	if tip, _, _ := q.versions(ctx, 1); len(tip) > 0 {
		if l, err := lock.Decode(tip[0].Files[lock.FileName]); err == nil && l.Draft == f.Lock.Draft {
			q.Recorded = &l.Inputs
		}
	}
	return nil
}

func (w *walk) folderOf(ctx context.Context, h *v1alpha1.Hydration) (*v1alpha1.Repository, *ledger.Folder, error) {
	none := fmt.Errorf("the Hydration %q has no folder in Git", h.Name)
	if h.Status.Published == nil {
		return nil, nil, none
	}
	repo, err := w.Repository(ctx, h.Namespace, h.Status.Published.Repo)
	if err != nil {
		return nil, nil, err
	}
	l, err := w.Ledger(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	if f := l.Folder(h.Spec.Downstream.Package); f.OwnedBy(draft.OwnerOf(h)) {
		return repo, f, nil
	} else if owned := l.OwnedBy(draft.OwnerOf(h)); len(owned) > 0 {
		return repo, owned[0], nil
	}
	return nil, nil, none
}

// earlierBlueprint reads a blueprint that the spec no longer names.
func (q *explainRequest) earlierBlueprint(ctx context.Context, b lock.Blueprint) (render.Source, error) {
	h := q.Hydration
	if b.ConfigMap == "" && b.Digest == q.drafted {
		if source, err := catalog.ReadBlueprint(q.Get, b.Digest); err == nil {
			return source, nil
		}
	}
	if b.ConfigMap != "" || h.Spec.Upstream.Repo == "" {
		return render.Source{}, errors.New("the spec no longer leads to the blueprint that it was made from")
	}
	repo, err := q.Repository(ctx, h.Namespace, h.Spec.Upstream.Repo)
	if err != nil {
		return render.Source{}, err
	}
	// Try the revision first, since only its tag may be signed, and then the commit, since a branch moves on.
	for _, revision := range slices.Compact([]string{b.Revision, cmp.Or(b.Commit, b.Revision)}) {
		source, get, errSource := q.source(ctx, repo, catalog.Want{Package: b.Package, Revision: revision})
		err = errSource
		if err == nil && source.Digest == b.Digest {
			return catalog.ReadBlueprint(get, b.Digest)
		}
	}
	if err != nil {
		return render.Source{}, err
	}
	return render.Source{}, fmt.Errorf("the Repository %q no longer has %s %s as it was", repo.Name, b.Package, b.Revision)
}

func (q *explainRequest) versions(ctx context.Context, depth int) ([]explain.Version, bool, error) {
	repo, f, err := q.folderOf(ctx, q.Hydration)
	if err != nil {
		return nil, false, err
	}
	folder := path.Join(ledger.Directory(repo.Spec.Git), f.Path)
	history, whole, err := q.port.options.Tracing.History(ctx, repo, folder, depth)
	if err != nil {
		return nil, false, err
	}
	versions := make([]explain.Version, len(history))
	for i, revision := range history {
		v := explain.Version{
			Commit: revision.Commit, Author: text.Line(revision.Author, 256), Time: revision.Time.UTC(), Files: tree.Files{},
		}
		if dir := revision.Root.Dir(folder); dir != nil {
			v.Tree = dir.Hash()
			addFiles(v.Files, "", dir)
		}
		versions[i] = v
	}
	return versions, whole, nil
}

func addFiles(files tree.Files, dir string, node *gittree.Node) {
	for _, e := range node.Entries() {
		if name := path.Join(dir, e.Name); e.IsDir() {
			addFiles(files, name, e.Node)
		} else if e.IsFile() {
			files[name] = e.Node.Data()
		}
	}
}
