package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/text"
)

// connections is how many remotes are read at once.
const connections = 8

// StandIn is read in place of a Repository's remote. With neither Dir nor URL, it
// is an empty repository.
type StandIn struct {
	// Name is a Repository's, or NAMESPACE/NAME.
	Name string
	Dir  string
	// URL is a server's address, or file:// and a folder, whose commits are read.
	URL string
	// Everywhere has the files of a checkout answer for its tags and commits too.
	Everywhere bool
}

// source is a Repository that the plan reads.
type source struct {
	key client.ObjectKey
	// local and standIn are set if something stands in for its remote.
	local   *git.Local
	standIn StandIn
	// mirror is set for a deployment Repository, once it is read.
	mirror *mirror.Mirror
}

func refuseFlux(_ context.Context, kind schema.GroupVersionKind, _, name string) (*unstructured.Unstructured, error) {
	return nil, fmt.Errorf("only a cluster has the artifact of the Flux %s %q", kind.Kind, name)
}

// open finds the Repositories to read: those that a blueprint is wanted from, and
// all that may hold a folder to move or remove.
func (p *planner) open(ctx context.Context, standIns []StandIn) error {
	upstreams, namespaces := map[client.ObjectKey]bool{}, map[string]bool{}
	for _, set := range p.sets {
		for _, name := range set.Sources() {
			upstreams[client.ObjectKey{Namespace: set.Namespace, Name: name}] = true
		}
		namespaces[set.Namespace] = true
	}
	for _, h := range p.hydrations {
		upstreams[client.ObjectKey{Namespace: h.Namespace, Name: h.Spec.Upstream.Repo}] = true
		namespaces[h.Namespace] = true
	}
	used := make([]bool, len(standIns))
	for _, repo := range p.repos {
		s := &source{key: client.ObjectKeyFromObject(repo)}
		found := false
		for i, standIn := range standIns {
			if standIn.Name != repo.Name && standIn.Name != s.key.String() {
				continue
			} else if found {
				return fmt.Errorf("more than one flag stands in for Repository %q", repo.Name)
			}
			s.standIn = standIn
			used[i] = true
			found = true
		}
		if found {
			if err := p.standIn(ctx, s, repo); err != nil {
				return fmt.Errorf("in place of Repository %q: %w", repo.Name, err)
			}
		}
		if upstreams[s.key] || repo.Spec.Deployment && namespaces[repo.Namespace] {
			p.sources = append(p.sources, s)
		}
		repo.Spec.Suspend = false
		repo.Status = v1alpha1.RepositoryStatus{}
		if err := lookup.SyncEncryption(ctx, p.cache, repo); err != nil && repo.Status.Encryption.Recipients == nil {
			p.notes.add("without the key of Repository %q, nothing can be said of its sites: pass the Secret %q with -f",
				repo.Name, repo.Spec.Encryption.SecretRef.Name)
		} else if err != nil {
			p.notes.add("Repository %q: %v", repo.Name, err)
		}
		p.cache.put(repo)
	}
	if i := slices.Index(used, false); i >= 0 {
		return fmt.Errorf("there is no Repository %q among the files to stand in for", standIns[i].Name)
	}
	return nil
}

// standIn leaves a Git address in the spec as it is, since locks record it.
func (p *planner) standIn(ctx context.Context, s *source, repo *v1alpha1.Repository) (err error) {
	spec, in := &repo.Spec, &s.standIn
	switch dir, committed := strings.CutPrefix(in.URL, "file://"); {
	case in.URL != "" && spec.Git.URL == "":
		return errors.New("only a folder can stand in for a Helm repository or a Flux source")
	case committed:
		s.local = git.OpenCommitted(dir)
	case in.URL != "":
		p.remotes.StandIns[s.key] = mirror.StandIn{URL: in.URL}
		_, err := git.ParseURL(in.URL)
		return err
	case in.Dir == "":
		s.local = &git.Local{}
	default:
		if s.local, err = git.OpenFolder(ctx, in.Dir); err != nil {
			return err
		}
		in.Everywhere = in.Everywhere || !s.local.HasCommits() || spec.Git.URL == ""
		if in.Everywhere && s.local.Files() == "" {
			return fmt.Errorf("%q has no files checked out", in.Dir)
		}
	}
	if spec.Git.URL == "" {
		*spec = v1alpha1.RepositorySpec{Git: v1alpha1.GitRemote{Branch: "main"}}
	}
	if in.Everywhere && spec.Verify != nil {
		p.notes.add("Repository %q: the files of %s have no signature, so spec.verify is not checked", repo.Name, in.Dir)
		spec.Verify = nil
	}
	p.remotes.StandIns[s.key] = mirror.StandIn{Local: s.local, URL: cmp.Or(in.Dir, in.URL)}
	return nil
}

// read is a pass of the Repository reconciler, without the push.
func (p *planner) read(ctx context.Context) error {
	return each(ctx, p.sources, connections, func(s *source) error {
		repo, err := p.Repository(ctx, s.key.Namespace, s.key.Name)
		if err != nil {
			return err
		}
		repo = repo.DeepCopy()
		if s.local != nil {
			if err := p.show(ctx, s, repo); err != nil {
				return err
			}
		}
		_, err = p.remotes.Sync(ctx, repo, func(m *mirror.Mirror) error {
			s.mirror = m
			_, err := p.remotes.Scan(ctx, repo, m)
			return err
		})
		switch {
		case err == nil:
			p.cache.put(repo)
			return nil
		case problem.IsStalled(err), s.standIn.Name != "":
			return fmt.Errorf("in Repository %q: %w", repo.Name, err)
		}
		return fmt.Errorf("read Repository %q: %w; to read a folder instead, pass --repo %[1]s=DIR", repo.Name, err)
	})
}

// show tells a local stand-in which revisions its files on disk stand for.
func (p *planner) show(ctx context.Context, s *source, repo *v1alpha1.Repository) error {
	revisions := []string{repo.Spec.Git.Branch}
	var err error
	if s.standIn.Everywhere {
		var users []*v1alpha1.Hydration
		users, err = index.Hydrations(ctx, p.Cache, repo.Namespace, index.ByUpstream, repo.Name)
		for _, h := range users {
			if revision := h.Spec.Upstream.Revision; !catalog.IsRange(revision) {
				revisions = append(revisions, revision)
			}
		}
		for _, set := range p.sets {
			for _, t := range set.Spec.Targets {
				if t.File != nil && t.File.Repo == repo.Name {
					revisions = append(revisions, t.File.Revision)
				}
			}
		}
	}
	s.local.ShowAs(revisions, s.standIn.Everywhere)
	return err
}

// lacksHistory reports whether a search for reverts, or for the commit of a rollback, has come to nothing.
func lacksHistory(l *ledger.Ledger) bool {
	return l.Unsearched || slices.Contains(slices.Collect(maps.Values(l.Past)), "")
}

const cloneWhole = "check that what stands in for it is a whole clone"

// noteSource adds notes on what could mislead the reader of the plan about one Repository.
func (p *planner) noteSource(ctx context.Context, s *source) {
	repo, err := p.Repository(ctx, s.key.Namespace, s.key.Name)
	if err != nil {
		return
	}
	if l := repo.Status.Ledger; l != nil && l.Ownerless > 0 {
		p.notes.add("Repository %q keeps %s that nothing among the files owns: %s",
			repo.Name, text.Count(l.Ownerless, "folder"), text.Names(l.OwnerlessPaths, int(l.Ownerless)))
	}
	if s.local != nil && len(p.sitesWhere(func(h *v1alpha1.Hydration) bool {
		return h.Namespace == repo.Namespace && h.Spec.Downstream.Repo == repo.Name && errors.Is(p.outcome(h), draft.ErrBaseUnknown)
	})) > 0 {
		p.notes.add("merging edits takes the history of Repository %q: %s", repo.Name, cloneWhole)
	}
	if l, _ := p.Ledger(ctx, repo); s.local != nil && l != nil && lacksHistory(l) {
		p.notes.add("reverts and rollbacks take the history of Repository %q: %s", repo.Name, cloneWhole)
	}
	c, err := p.Catalog(ctx, repo)
	if err != nil || s.local == nil || s.standIn.Everywhere || !s.local.Edited() {
		return
	}
	if i := slices.IndexFunc(c.Sources, func(b catalog.Source) bool { return b.Commit != "" && b.Commit != s.local.Files() }); i >= 0 {
		p.notes.add("%s at %s is read as it was committed: to plan the edits in %s, pass --worktree %s=%[3]s",
			c.Sources[i].Package, c.Sources[i].Revision, s.standIn.Dir, s.standIn.Name)
	}
}
