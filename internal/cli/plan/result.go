package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Outcome is one Hydration's part of a plan.
type Outcome struct {
	// Name is the Hydration's, or the target's if it has none.
	Name string
	// Changed is set if it has a draft, and Diff is that as a unified diff.
	Changed bool
	Diff    string
	// Failure says why the site holds, if it does.
	Failure string
	// Warnings are those of its render and its draft.
	Warnings []string
	// Findings are what a cluster would object to.
	Findings []diff.Findings
}

// Sites returns the outcome of each site whose Hydration, target or folder has that name.
func (r *Result) Sites(ctx context.Context, name string) ([]Outcome, error) {
	var found []Outcome
	for _, s := range r.planner.subjects {
		for _, site := range s.sites {
			names := []string{site.Target}
			if h := site.Child; h != nil {
				names = []string{h.Name, site.Target, h.Spec.Downstream.Package}
			}
			if !slices.Contains(names, name) {
				continue
			}
			one := Outcome{Name: names[0]}
			if site.Child != nil {
				one.Warnings = diff.WarningsOf(site.Child)
				one.Findings = diff.GroupFindings(diff.FindingsToReview(site.Child))
			}
			if failures := fleet.RosterOf([]fleet.Site{site}, nil).Summarize(nil).Failures; len(failures) > 0 {
				review := diff.Report{Failures: failures}
				review.SetFindings(one.Findings)
				one.Failure = review.Failures[0].Reason + ": " + review.Failures[0].Message
			}
			d, err := r.planner.draftOf(ctx, site)
			if d != nil {
				one.Changed = true
				one.Diff, err = diff.Unified(d, r.planner.Store.Getter(ctx))
			}
			if err != nil {
				return nil, err
			}
			found = append(found, one)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the plan has no Hydration, target or folder %q", name)
	}
	return found, nil
}

// SiteNames returns the targets and Hydrations that the files alone show. It reads no
// remote, so it passes over a set whose targets depend on one.
func SiteNames(ctx context.Context, files Files, allowed inputs.Allowed) (names []string) {
	p, err := newPlanner(ctx, Options{Files: files, Allowed: allowed})
	if err != nil {
		return nil
	}
	for _, h := range p.hydrations {
		names = append(names, h.Name)
	}
	for _, set := range p.sets {
		set.Spec.Upstream.Revision = "any" // A range would take the catalog.
		paired, err := newExpander(p, nil).pair(ctx, set)
		if err != nil {
			continue
		}
		for _, m := range paired.members {
			names = append(names, m.Target())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Write writes each deployment Repository, as it would be once all is approved, to
// a folder of its name below dir. It replaces nothing, and returns those folders.
func (r *Result) Write(ctx context.Context, dir string) (folders []string, err error) {
	p := r.planner
	sources := slices.DeleteFunc(slices.Clone(p.sources), func(s *source) bool { return s.mirror == nil })
	spread := slices.ContainsFunc(sources, func(s *source) bool { return s.key.Namespace != sources[0].key.Namespace })
	for _, s := range sources {
		folder := filepath.Join(dir, s.key.Name)
		if spread {
			folder = filepath.Join(dir, s.key.Namespace, s.key.Name)
		}
		if entries, _ := os.ReadDir(folder); len(entries) > 0 {
			return nil, fmt.Errorf("the folder %q is not empty: remove it, or write somewhere else", folder)
		}
		folders = append(folders, folder)
	}
	changes, err := p.changes(ctx)
	if err != nil {
		return nil, err
	}
	for i, s := range sources {
		root, err := p.commit(ctx, s, changes[s.key])
		if err == nil {
			err = checkout(root, folders[i])
		}
		if err != nil {
			return nil, fmt.Errorf("write %s: %w", folders[i], err)
		}
	}
	return folders, nil
}

// changes returns the drafts by their Repository.
func (p *planner) changes(ctx context.Context) (map[client.ObjectKey][]publish.Change, error) {
	changes := map[client.ObjectKey][]publish.Change{}
	for _, site := range p.sitesWhere((*v1alpha1.Hydration).Waiting) {
		d, err := p.draftOf(ctx, *site)
		if err != nil {
			return nil, err
		}
		h := site.Child
		key := client.ObjectKey{Namespace: h.Namespace, Name: d.Repo}
		change := publish.Change{
			Draft: d, Digest: h.Status.Draft.Digest, Set: h.OwningSet(), To: h.Spec.Downstream, SitePatches: h.Spec.SitePatches,
		}
		changes[key] = append(changes[key], change)
	}
	return changes, nil
}

// commit needs no neighbours: the drafts were compared with each other, and all go together.
func (p *planner) commit(ctx context.Context, s *source, changes []publish.Change) (*gittree.Node, error) {
	l, err := p.LedgerOf(ctx, s.key.Namespace, s.key.Name)
	if err != nil || len(changes) == 0 {
		return s.mirror.Tip.Root, err
	}
	repo, err := p.Repository(ctx, s.key.Namespace, s.key.Name)
	if err != nil {
		return nil, err
	}
	remote := publish.Remote{Tags: s.mirror.Refs.Tags, Mirrored: repo.Spec.Artifacts != nil}
	batch, err := publish.Build(s.mirror.Tip, remote, l, changes, p.Store.Getter(ctx), gittree.Author{})
	if err != nil {
		return nil, err
	} else if left := len(changes) - len(batch.Changes); left > 0 {
		return nil, fmt.Errorf("%s would take a later commit, since another changes the same paths", text.Count(left, "draft"))
	}
	return batch.Commit.Root, nil
}

func checkout(files *gittree.Node, dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return git.Checkout(files, root)
}
