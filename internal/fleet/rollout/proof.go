package rollout

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/internal/text"
)

// opening is one wave's turn.
type opening struct {
	*pass
	wait
	// behind holds the blueprints that wait for a site which went before this turn,
	// and all is set if every blueprint does.
	behind map[string]bool
	all    bool
	// before is what those sites wait for.
	before wait
	// untried counts the drafts that are kept back for waves of their own.
	untried int
}

// open schedules the drafts of a wave, and says what it waits for, or "" if it is done.
func (r *pass) open(n int, opened time.Time) string {
	// Sites come, go and get other labels, so one that went earlier may be in any
	// wave by now. Once it has a new draft, it speaks only for its old blueprint.
	o := opening{pass: r, behind: map[string]bool{}}
	inWave := sets.New(r.waves[n]...)
	for i, s := range r.sites {
		if !s.restores() && (s.Present.Time.Before(opened) || !inWave.Has(i) || s.Lost) && r.prove(s, &o.before) {
			o.all, o.behind[s.Present.Blueprint] = o.all || s.Draft == "", true
		}
	}
	o.take(r.waves[:n+1])
	o.final = !r.holds(n + 1)
	for _, i := range r.waves[n] {
		// If the rollout ended without a draft that is about to come back, that would need a new Approval.
		if s := r.sites[i]; s.Unknown && !o.final || s.Retrying {
			o.unknown = append(o.unknown, s.Name)
		}
	}
	if o.held > 0 && o.wait.open+o.closed == 0 {
		r.othersWait = o.before.forOthers(0)
		return r.describe(&o.before)
	}
	r.othersWait = o.forOthers(count(r.waves[:n+1]))
	message := r.describe(&o.wait)
	if o.untried > 0 {
		message += "; " + text.Count(o.untried, "more site") + " will follow, since no earlier wave has proven this change"
	}
	return message
}

// take gives the last of some waves its turn. Those before it are done.
//
// A site follows only where the first wave has proven its change. Any others go through
// the waves again, among themselves.
func (o *opening) take(waves [][]int) {
	untried := o.untriedOf(waves)
	apart := sets.New[int]()
	for _, key := range slices.Sorted(maps.Keys(untried)) {
		group := sets.New(untried[key]...)
		apart.Insert(untried[key]...)
		// A site that tries an input is its canary still, when a later draft is about another.
		trying := func(i int) bool {
			return !group.Has(i) && slices.Contains(o.sites[i].Present.Parts, key) && o.prove(o.sites[i], &o.wait)
		}
		if slices.ContainsFunc(waves[len(waves)-1], trying) {
			o.keepBack(untried[key])
		} else {
			o.takeAgain(untried[key])
		}
	}
	for _, i := range waves[len(waves)-1] {
		switch s := o.sites[i]; {
		case s.restores(), apart.Has(i):
		case s.Draft == "":
			o.prove(s, &o.wait)
		case o.all, o.behind[s.Blueprint]:
			o.held++
			o.waits[i] = o.before.forOthers(0)
		default:
			o.schedule(i, &o.wait)
		}
	}
}

// takeAgain sorts sites into waves, and gives the first that is not done its turn.
func (o *opening) takeAgain(sites []int) {
	var gone, waiting []int
	for _, i := range sites {
		if o.sites[i].Draft == "" {
			gone = append(gone, i)
		} else {
			waiting = append(waiting, i)
		}
	}
	sites = slices.Concat(gone, waiting)
	waves := o.Policy.waves(o.sites, sites, o.total)
	if !slices.ContainsFunc(sites, func(i int) bool { return o.selectors[0].Matches(o.sites[i].Labels) }) {
		// Nobody has agreed to go on without a canary.
		waves = append([][]int{sites[:1]}, o.Policy.waves(o.sites, sites[1:], o.total)...)
	}
	waves = slices.DeleteFunc(waves, func(wave []int) bool { return len(wave) == 0 })
	for n := range waves {
		size := o.size()
		if o.take(waves[:n+1]); o.size() == size {
			continue
		}
		o.keepBack(slices.Concat(waves[n+1:]...))
		return
	}
}

func (o *opening) keepBack(sites []int) {
	for _, i := range sites {
		if o.sites[i].Draft != "" {
			o.untried++
		}
	}
}

// untriedOf returns the sites of some waves whose change the first wave has not proven,
// by what is unproven.
func (r *pass) untriedOf(waves [][]int) map[string][]int {
	first := slices.IndexFunc(waves, func(wave []int) bool { return len(wave) > 0 })
	if len(r.spec.Waves) == 0 {
		return nil
	}
	proofs, untried := r.proofsOf(waves[first]), map[string][]int{}
	for _, i := range slices.Concat(waves[first+1:]...) {
		c, ok := r.changeOf(r.sites[i])
		if ok && !slices.ContainsFunc(proofs, c.provenBy) {
			key := r.unproven(c, proofs)
			untried[key] = append(untried[key], i)
		}
	}
	return untried
}

// unproven names the most widespread part of c that has no proof. Sites that differ in
// it can each have a canary at the same time.
func (r *pass) unproven(c change, proofs []proof) string {
	proofs = slices.DeleteFunc(slices.Clone(proofs), func(p proof) bool { return p.blueprint != c.blueprint })
	key, sites := c.blueprint, 0
	for part := range strings.FieldsSeq(c.shared) {
		held := slices.ContainsFunc(proofs, func(p proof) bool { return strings.Contains(p.shared, part) })
		if len(proofs) > 0 && !held && r.brought[part] > sites {
			key, sites = part, r.brought[part]
		}
	}
	return key
}

// brings returns the inputs that this rollout changes for s.
func (r *pass) brings(s Participant) []string {
	switch {
	case s.Draft != "":
		return s.Brings
	case s.Present.Rollout != nil && r.member(s):
		return s.Present.Rollout.Brings
	}
	return nil
}

// shared spells those of some inputs that this rollout brings to several sites. Any
// other is one site's own, and no canary could try it.
func (r *pass) shared(parts []string) string {
	own := func(part string) bool { return r.brought[part] < 2 }
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), own), " ")
}

// change is a draft, waiting or published, as far as proof is concerned.
type change struct {
	blueprint, shared, keeps, from string
	drafted                        time.Time
}

// changeOf returns false for a removal or a rollback, which follow no canary, and for a
// site of which too little is known.
func (r *pass) changeOf(s Participant) (change, bool) {
	switch {
	case s.Lost, s.Pin != NoPin:
		return change{}, false
	case s.Draft != "":
		return change{s.Blueprint, r.shared(r.brings(s)), s.Keeps, s.From, s.Drafted}, true
	case s.Present.Rollout != nil && r.member(s):
		return change{s.Present.Blueprint, r.shared(r.brings(s)), s.Keeps, s.Present.Rollout.From, s.Present.Rollout.Drafted}, true
	}
	return change{}, false
}

// proof is what one site has shown to work: a blueprint with some shared inputs, and the
// changes that were drafted after one time and up to another.
type proof struct {
	blueprint, shared, keeps string
	after, upTo              time.Time
	// edited is set if the site keeps an edit that may hide an earlier change. A site that
	// comes from elsewhere could be getting that change now, so only from is proven.
	edited bool
	from   string
}

// proofsOf returns the distinct proofs of some sites that are done.
func (r *pass) proofsOf(sites []int) []proof {
	proofs := sets.New[proof]()
	for _, i := range sites {
		if p, ok := r.proofOf(r.sites[i]); ok {
			proofs.Insert(p)
		}
	}
	return proofs.UnsortedList()
}

// proofOf takes a site of a wave that is done.
func (r *pass) proofOf(s Participant) (proof, bool) {
	place := s.Present.Rollout
	if s.Pin != NoPin || s.Unknown || s.passedOver || place == nil || s.broken() && !r.Status.Overruled {
		return proof{}, false
	}
	// A site that was fixed by itself speaks only for the drafts that got the fix too.
	p := proof{
		blueprint: s.Present.Blueprint, shared: r.shared(s.Present.Parts), keeps: s.Keeps,
		after: s.Suspect.Time, upTo: place.Planned,
	}
	if place.Undone {
		p.edited, p.from = true, place.From
	}
	return p, true
}

func (c change) provenBy(p proof) bool {
	for part := range strings.FieldsSeq(c.shared) {
		if !strings.Contains(p.shared, part) {
			return false
		}
	}
	sameContent := p.blueprint == c.blueprint && (p.keeps == "" || p.keeps == c.keeps) && (!p.edited || p.from == c.from)
	return sameContent && !c.drafted.Before(p.after) && !c.drafted.After(p.upTo)
}
