package validate

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func checkNew(after *cluster, o object) ([]Finding, error) {
	k, err := after.kind(o.gvk())
	if err != nil {
		return nil, err
	}
	created, err := after.creation(k, o)
	if err != nil {
		return nil, err
	}
	admitted, err := after.admit(k, nil, &o)
	return findingsOf(o, slices.Concat(k.notices, created, admitted), v1alpha1.OutcomeHeld), err
}

func checkRemoved(before *cluster, o object) ([]Finding, error) {
	if before.policies == nil || o.NeverPruned {
		return nil, nil
	}
	// The cluster does not delete what another package of the site takes over.
	if _, moves, err := firstOf(before.coming, func(other object) bool { return other.ID.Key() == o.ID.Key() }); moves || err != nil {
		return nil, err
	}
	k, err := before.kind(o.gvk())
	if err != nil {
		return nil, err
	}
	admitted, err := before.admit(k, &o, nil)
	return findingsOf(o, admitted, v1alpha1.OutcomeHeld), err
}

// checkChanged checks an object that Git holds as last, which may be the same.
func checkChanged(before, after *cluster, last, next object) ([]Finding, error) {
	findings, err := checkUpdate(before, after, last, next)
	if err != nil {
		return nil, err
	}
	return findings, excuseWhatGitHolds(findings, before, last, next)
}

func checkUpdate(before, after *cluster, last, next object) ([]Finding, error) {
	was, err := before.kind(last.gvk())
	if err != nil {
		return nil, err
	}
	is, err := after.kind(next.gvk())
	if err != nil {
		return nil, err
	}
	if last.Digest == next.Digest && was.id == is.id {
		causes, err := after.standing(next)
		return findingsOf(next, causes, v1alpha1.OutcomeHeld), err
	}
	causes, err := after.creation(is, next)
	if err != nil {
		return nil, err
	}
	var refused []Finding
	neverUpdated := last.NeverUpdated && next.NeverUpdated
	// Only a cluster's webhook can convert an object from another version.
	if last.Version == next.Version && !neverUpdated {
		if causes, refused, err = checkTransition(before, was, is, last, next, causes); err != nil {
			return nil, err
		}
	}
	// An annotation is an editor's to write, and one of the agents ignores it, so it spares no request.
	requests := [][2]*object{{&last, &next}}
	if neverUpdated {
		requests = append(requests, [2]*object{nil, &next})
	} else if slices.ContainsFunc(refused, func(f Finding) bool { return f.Outcome == v1alpha1.OutcomeReplaced }) {
		requests = append(requests, [2]*object{&last, nil}, [2]*object{nil, &next})
	}
	causes = slices.Concat(is.notices, causes)
	for _, r := range requests {
		admitted, err := after.admit(is, r[0], r[1])
		if err != nil {
			return nil, err
		}
		causes = append(causes, slices.DeleteFunc(slices.Clone(admitted), func(c cause) bool { return slices.Contains(causes, c) })...)
	}
	return append(findingsOf(next, causes, v1alpha1.OutcomeHeld), refused...), nil
}

// checkTransition returns those causes of a creation that also stop the update, and the fields that cannot change.
func checkTransition(before *cluster, was, is *kind, last, next object, created []cause) ([]cause, []Finding, error) {
	t, err := before.transition(was, is, last, next)
	if err != nil || len(created) == 0 && len(t.causes) == 0 {
		return nil, nil, err
	}
	faults, err := before.creation(was, last)
	if err != nil {
		return nil, nil, err
	}
	faults = slices.DeleteFunc(slices.Clone(faults), func(c cause) bool { return c.warns })
	refused := findingsOf(next, t.causes, v1alpha1.OutcomeHeld)
	for i := range refused {
		switch f := &refused[i]; {
		case !f.Holds():
		case next.Replaced:
			f.Outcome = v1alpha1.OutcomeReplaced
		case f.cause.mends:
			// No cluster runs what Git holds, and its fix must not be held for differing from it.
			f.Outcome = v1alpha1.OutcomeWarned
		}
	}
	if len(faults) == 0 && was.id != is.id {
		isRatcheted := func(c cause) bool { return c.rule != rule{} && !slices.Contains(t.rules, c.rule) }
		created = slices.DeleteFunc(slices.Clone(created), isRatcheted)
	}
	if len(faults) == 0 && len(t.rules) == 0 && is.strategy != nil {
		created = onlyForNewClusters(created, next)
	}
	return created, refused, nil
}

// onlyForNewClusters turns into warnings the objections to a creation that the site's update does not meet.
// An update keeps some of what the live object has, such as the data that a Secret's stringData once gave it.
func onlyForNewClusters(created []cause, o object) []cause {
	created = slices.Clone(created)
	for i, c := range created {
		// The update of a CRD is checked without its labels and annotations.
		isLabel := holds("metadata.labels", c.field) || holds("metadata.annotations", c.field)
		if c.rule != (rule{}) && (o.Definition == nil || !isLabel) {
			created[i].warns = true
			created[i].message += "; only a cluster that has the object already accepts this"
		}
	}
	return created
}
