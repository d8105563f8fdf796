package hydrate

import (
	"context"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/report/explain"
)

// PrepareReplay gives f what it takes to render its folder again: the cluster that its charts saw,
// and the folder with Sluice's own encryption undone. An explanation masks the values of Secrets.
func (r *Drafter) PrepareReplay(ctx context.Context, f *explain.Folder) error {
	h := f.Hydration
	e, err := r.Encrypter(ctx, h)
	if err != nil {
		return err
	}
	f.Cluster.Salt = chartSalt(e)
	l, err := r.LedgerOf(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err != nil {
		return err
	}
	if f.Cluster.CRDs, err = r.siteCRDs(ctx, h, l); err != nil || e == nil {
		return err
	}
	f.Digester, f.Recipients = e.Digester(), e.Recipients()
	openFolder(f, e.Keys)
	return nil
}

// openFolder decrypts f's files in memory. What the keys do not open stays as it is.
func openFolder(f *explain.Folder, keys *sops.Keys) {
	open := func(files tree.Files) tree.Files {
		if plain, _ := keys.Open(files); plain != nil {
			return plain
		}
		return files
	}
	opened := blob.Set{}
	for _, listing := range []*string{&f.Output, &f.Render} {
		// The store need not have a render that took no commit.
		if files, err := f.Get.Files(*listing); err == nil {
			*listing = opened.AddFiles(open(files))
		}
	}
	f.Get = opened.Over(f.Get)
	history := f.History
	f.History = func(depth int) ([]explain.Version, bool, error) {
		versions, whole, err := history(depth)
		for i := range versions {
			versions[i].Files = open(versions[i].Files)
		}
		return versions, whole, err
	}
}
