package pulls

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

const (
	// behindRetry is how soon a cache or a store that is behind is read again.
	behindRetry = time.Second
	// tornFor is how long released drafts wait for others of their pull request, before they get one of their own.
	tornFor = time.Minute
)

// judge gives each pull request its standing, and returns the released changes that none of them holds.
func (p *Pass) judge(ctx context.Context, l *ledger.Ledger) (fresh []publish.Change, _ error) {
	changes, behind, err := p.Fleet.Released(ctx, l)
	if err != nil {
		return nil, err
	}
	// Of two changes that clash, the one that people are reviewing wins.
	var offered []publish.Change
	for _, c := range changes {
		if slices.ContainsFunc(p.pulls, func(pr *pull) bool { return pr.State.IsOpen() && pr.has(c.Owner.Name) }) {
			offered = append(offered, c)
		} else {
			fresh = append(fresh, c)
		}
	}
	batch, err := publish.Choose(l, append(offered, fresh...), p.Fleet.Get(ctx))
	if err != nil {
		return nil, err
	}
	if p.outcome.Held = batch.Held; behind || batch.Incomplete {
		p.again(behindRetry)
	}
	released := make(map[string]publish.Change, len(batch.Changes))
	for _, c := range batch.Changes {
		released[c.Owner.Name] = c
	}

	claimed, blobs := map[string]bool{}, blob.Set{}
	for _, pr := range p.pulls {
		if pr.dropped || pr.State.IsMerged() {
			continue
		}
		if pr.State == v1alpha1.PullRequestDeclined {
			p.judgeDeclined(ctx, pr, released)
		} else if err := p.judgeOpen(ctx, pr, l, released, claimed); err != nil {
			return nil, err
		}
		pr.Sites = ""
		if sites := pr.awaitedBy(released); len(sites) > 0 {
			pr.Sites = blobs.AddJSON(sites)
			for _, name := range sites {
				claimed[name] = true
			}
		}
	}
	fresh = slices.DeleteFunc(batch.Changes, func(c publish.Change) bool { return claimed[c.Owner.Name] })
	return fresh, p.Fleet.Put(ctx, blobs)
}

func (pr *pull) has(hydration string) bool { return pr.offer != nil && pr.offer.Has(hydration) }

// awaitedBy names the Hydrations that get no other pull request while there is this one.
func (pr *pull) awaitedBy(released map[string]publish.Change) []string {
	switch {
	case pr.offer == nil, pr.lapse != "":
		return nil
	case pr.State.IsOpen():
		return pr.offer.Sites
	}
	return slices.DeleteFunc(slices.Clone(pr.offer.Sites), func(name string) bool { return released[name].Draft == nil })
}

func (p *Pass) asked(ctx context.Context, pr *pull) bool {
	return pr.Request != p.Fleet.Request(ctx, pr.Subjects)
}

const askedFor = "someone has asked for a new one"

// judgeDeclined lets a person's no stand until the change differs, or someone asks.
func (p *Pass) judgeDeclined(ctx context.Context, pr *pull, released map[string]publish.Change) {
	if len(released) > 0 {
		_ = p.read(ctx, pr) // Without its commit, its mark still keeps the very same change closed.
	}
	if p.asked(ctx, pr) {
		pr.lapse = askedFor
	} else if pr.offer != nil && pr.offer.Differs(released) {
		pr.lapse = "the change differs"
	}
}

func (p *Pass) judgeOpen(
	ctx context.Context, pr *pull, l *ledger.Ledger, released map[string]publish.Change, claimed map[string]bool,
) error {
	switch {
	case pr.lapse != "":
	case pr.offer == nil || len(pr.offer.Sites) == 0:
		pr.lapse = "its commit cannot be read"
	case pr.State == v1alpha1.PullRequestAltered && p.asked(ctx, pr):
		pr.lapse = askedFor
	case slices.ContainsFunc(pr.offer.Sites, func(name string) bool { return claimed[name] }):
		pr.lapse = "another pull request has its change"
	}
	if pr.lapse != "" {
		return nil
	}
	sites, err := p.Fleet.Sites(ctx, pr.offer.Unreleased(released), p.Now())
	if err != nil {
		return err
	}
	pr.standing = pr.offer.Judge(p.Git.Tip(), released, sites)
	pr.lapse = pr.standing.Lapse
	p.judgeTorn(pr)
	if !pr.standing.Mergeable() || len(pr.standing.Released) == len(released) {
		return nil
	}
	// It is merged by itself, so it must not count on any other change.
	alone, err := publish.Choose(l, pr.standing.Released, p.Fleet.Get(ctx))
	if alone.Incomplete {
		pr.standing.Unknown++
	} else if err == nil && len(alone.Changes) < len(pr.standing.Released) {
		pr.lapse = "it must now be merged together with another package"
	}
	return err
}

func (p *Pass) judgeTorn(pr *pull) {
	if !pr.standing.Torn() || pr.State != v1alpha1.PullRequestOpen {
		pr.tornSince = time.Time{}
		return
	}
	if pr.tornSince.IsZero() {
		pr.tornSince = p.Now()
	}
	if left := tornFor - p.Now().Sub(pr.tornSince); left > 0 {
		p.again(left)
	} else {
		pr.lapse = "only some of its sites have their turn"
	}
}

// mergeable reports whether pr holds just what is released now.
func (pr *pull) mergeable() bool {
	return pr.State == v1alpha1.PullRequestOpen && pr.lapse == "" && !pr.dropped && len(pr.standing.Released) > 0 && pr.standing.Mergeable()
}
