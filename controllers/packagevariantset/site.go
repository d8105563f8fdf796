package packagevariantset

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// writeTimeout is how long a write may take to show in the cache, and how long a
// refused one stands, before it is sent again.
const writeTimeout = 15 * time.Second

// sitePass fills in a survey, site by site.
type sitePass struct {
	*reconciler
	survey   *survey
	set      *v1alpha1.PackageVariantSet
	cache    *expansionCache
	answers  *inputSnapshot
	steering *fleet.Steering
	// inFlight holds the writes that are still awaited, by name.
	inFlight map[string]write
}

// describe works the i-th site out anew, and notes any write that it needs.
func (p *sitePass) describe(ctx context.Context, i int) (site fleet.Site, err error) {
	s, t := p.survey, &p.cache.table
	member, row := t.members[i], t.rows[i]
	site = fleet.Site{Target: member.Target(), Lost: member.Variant == nil, Last: member.Child}
	site.Labels, site.Zone = member.Site(p.set.Spec.Rollout)
	if site.Last != nil {
		repo := p.answers.ledger(ctx, site.Last.Spec.Downstream.Repo)
		site.Ledger, site.Unread, site.PlainSecrets = repo.Ledger, repo.err != nil, repo.plainSecrets
		site.Validation, site.Encryption = repo.validation, repo.encryption(site.Last.Spec.Downstream.Package)
	}
	if v := member.Variant; v != nil && v.Err != nil {
		site.Err = v.Err
		return site, nil //nolint:nilerr // It fails this site alone.
	}
	course, errPending := p.steering.Steer(i)
	t.noteAsked(row, course.Asked)
	if errPending == nil {
		errPending = p.answers.ledger(ctx, member.Destination().Repo).pending()
	}
	switch {
	case errors.Is(errPending, blob.ErrMissing):
		return site, errPending
	case problem.IsStalled(errPending):
		site.Err = errPending
		return site, nil
	case errPending != nil:
		s.notes.Pending = errPending.Error()
	}
	// A commit wakes the owners of the folders that it changes, and so none that has no folder.
	site.Blueprint, site.Restless = course.Blueprint, course.Unsettled || errPending != nil || !row.hasFolder
	want, err := p.desire(ctx, row, member, course)
	if err != nil {
		return site, err
	}
	if w, waiting := s.place(&site, member, want, p.cache.writes[member.Name], errPending == nil); waiting {
		p.inFlight[member.Name] = w
	}
	if site.Child == nil {
		return site, nil
	}
	site.Objects = t.objects.echo(ctx, row, site.Child)
	if site.Removed() {
		s.delete = append(s.delete, site.Child)
	}
	err = p.addNeeds(ctx, &site)
	return site, err
}

// desire returns the Hydration to apply. One that takes over a folder first gets the site patches of its lock.
func (p *sitePass) desire(ctx context.Context, row *row, member fanout.Member, course fleet.Course) (*desired, error) {
	f := p.steering.Namespace.Inherits(member)
	if f == nil {
		return row.desire(p.set, member, course, p.cache.repos[member.Destination().Repo]), nil
	}
	l, err := draft.ReadLock(f, p.Store.Getter(ctx))
	if err != nil {
		return nil, err
	}
	row.desired = newDesired(fanout.Heir(fanout.Desired(p.set, course.Member, course.Pin), l.SitePatches), nil)
	return &row.desired, nil
}

// addNeeds notes what a site's waiting draft takes.
func (p *sitePass) addNeeds(ctx context.Context, site *fleet.Site) error {
	h, set, cache, s := site.Child, p.set, p.cache, p.survey
	if !h.Waiting() || cache.repos[h.Status.Draft.Repo] == nil {
		return nil
	}
	repo := cache.repos[h.Status.Draft.Repo]
	matches, err := p.Matches(ctx, repo.Spec.Approval.Automatic, h.Status.Draft.Digest)
	if err != nil && !errors.Is(err, blob.ErrMissing) {
		return err
	}
	setting := gate.Setting{Set: set, Repo: repo, Matches: matches, Restores: cache.schedule.Calls(h), AfterOutOfTurn: cache.outOfTurn}
	// One draft's words stand for all.
	if s.notes.Hold == "" && s.progress[h.Status.Draft.Digest] == fleet.Scheduled {
		if err := p.AddOrder(ctx, h, &setting); err != nil {
			return err
		}
	}
	needs := gate.NewCandidate(h, setting, s.now)
	site.Required, site.NeedsPerson = needs.Required, needs.NeedsPerson
	if s.notes.Hold == "" {
		s.notes.Hold = needs.HoldNote()
	}
	return nil
}

// place gives site its child if that is as desired, and else notes the write
// that it needs. It reports whether last is still awaited.
func (s *survey) place(site *fleet.Site, member fanout.Member, want *desired, last write, answered bool) (write, bool) {
	recent := last.applied != "" && s.now.Sub(last.at) < writeTimeout
	// A cache can show the desired spec while a later one is on its way.
	overtaken := recent && last.err == nil && last.applied != want.applied
	switch {
	case want.met && !overtaken:
		site.Child, want.child = member.Child, nil
		return write{}, false
	case recent && last.applied == want.applied:
		site.Err = last.err
	case answered:
		s.apply = append(s.apply, want.child)
	}
	return last, recent
}
