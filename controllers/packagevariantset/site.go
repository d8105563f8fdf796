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

// visit brings the i-th site up to date.
func (p *sitePass) visit(ctx context.Context, i int) error {
	site, row := &p.survey.sites[i], &p.cache.table.rows[i]
	if p.rests(ctx, i) {
		site.Ledger = row.ledger
	} else if err := p.describe(ctx, i); err != nil {
		return err
	}
	site.Doubted = site.Proves(p.set) && p.clusters.Doubts(ctx, site.Child, p.set)
	return nil
}

// rests reports whether the i-th site was at rest in the last pass, and nothing has changed that describe reads.
func (p *sitePass) rests(ctx context.Context, i int) bool {
	row := &p.cache.table.rows[i]
	if !row.memo.AtRest() || p.answers.ledger(ctx, row.repo).settings != row.settings {
		return false
	}
	return p.keepsCourse(ctx, i) && p.cache.objects.renew(ctx, &row.echo)
}

// keepsCourse reports whether the i-th site is to have the blueprint and the pin that it had. Where nothing
// can steer it, that takes no look at its Hydration, since to read each of those is most of a pass.
func (p *sitePass) keepsCourse(ctx context.Context, i int) bool {
	had, blueprint := &p.cache.table.rows[i].desired, p.survey.sites[i].Blueprint
	if had.pin != nil || !p.steering.Idle() {
		course, err := p.steering.Steer(i)
		return err == nil && course.Blueprint == blueprint && had.follows(course)
	}
	now, err := p.answers.blueprint(ctx, had.upstream)
	return err == nil && now == blueprint
}

// describe works the i-th site out anew, and notes any write that it needs.
func (p *sitePass) describe(ctx context.Context, i int) error {
	s, site, row := p.survey, &p.survey.sites[i], &p.cache.table.rows[i]
	member := row.member
	row.memo.Wake()
	*site = fleet.Site{Target: member.Target(), Lost: member.Variant == nil, Last: member.Child, Memo: &row.memo}
	site.Labels, site.Zone = member.Site(p.set.Spec.Rollout)
	if site.Last != nil {
		repo := p.answers.ledger(ctx, site.Last.Spec.Downstream.Repo)
		site.Ledger, site.Unread, site.PlainSecrets = repo.Ledger, repo.err != nil, repo.plainSecrets
		site.Validation, site.Encryption = repo.validation, repo.encryption(site.Last.Spec.Downstream.Package)
		row.settings = repo.settings
	}
	if v := member.Variant; v != nil && v.Err != nil {
		site.Err = v.Err
		return nil //nolint:nilerr // It fails this site alone.
	}
	course, errPending := p.steering.Steer(i)
	if errPending == nil {
		errPending = p.answers.ledger(ctx, row.repo).pending()
	}
	switch {
	case errors.Is(errPending, blob.ErrMissing):
		return errPending
	case problem.IsStalled(errPending):
		site.Err = errPending
		return nil
	case errPending != nil:
		s.notes.Pending = errPending.Error()
	}
	site.Blueprint = course.Blueprint
	want, err := p.desire(ctx, row, course)
	if err != nil {
		return err
	}
	if w, waiting := s.place(site, member, want, p.cache.writes[member.Name], errPending == nil); waiting {
		p.inFlight[member.Name] = w
	}
	if site.Child == nil {
		return nil
	}
	site.Objects = p.cache.objects.echo(ctx, site.Child, &row.echo)
	if site.Removed() {
		s.delete = append(s.delete, site.Child)
	}
	return p.addNeeds(ctx, site)
}

// desire returns the Hydration to apply. One that takes over a folder first gets the site patches of its lock.
func (p *sitePass) desire(ctx context.Context, row *row, course fleet.Course) (*desired, error) {
	f := p.steering.Namespace.Inherits(row.member)
	if f == nil {
		return row.desire(p.set, course, p.cache.repos[row.repo]), nil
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
		if setting.Awaited, err = p.Awaited(ctx, h, set); err != nil {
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
