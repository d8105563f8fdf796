package fanout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Member is one Hydration of a set, as it is wanted and as it is.
type Member struct {
	// Name is the Hydration's. It is empty for a failed target that has none.
	Name string
	// Variant is nil if the target is lost.
	Variant *Variant
	// Child is nil if the Hydration does not exist yet.
	Child *v1alpha1.Hydration
}

// Target names the member in messages.
func (m Member) Target() string {
	if m.Variant != nil {
		return m.Variant.Target
	}
	return m.Child.Annotations[v1alpha1.TargetAnnotation]
}

// Spec returns what the member's target asks for, or for a lost one what it has.
func (m Member) Spec() *v1alpha1.HydrationSpec {
	if m.Variant != nil {
		return &m.Variant.Spec
	}
	return &m.Child.Spec
}

// Destination returns where the member is to publish. For a lost or failed target that is where its Hydration does, if it has one.
func (m Member) Destination() v1alpha1.Downstream {
	switch {
	case m.Variant != nil && m.Variant.Err == nil:
		return m.Variant.Spec.Downstream
	case m.Child != nil:
		return m.Child.Spec.Downstream
	}
	return v1alpha1.Downstream{}
}

// Site returns the member's labels and time zone. A lost target keeps those that
// it had last, unless rollout, which may be nil, has one zone for all.
func (m Member) Site(rollout *v1alpha1.Rollout) (labels.Set, *time.Location) {
	if m.Variant != nil {
		return m.Variant.SiteLabels, m.Variant.Zone
	}
	return gate.PlacementOf(m.Child, rollout)
}

// Pair finds each variant's Hydration among children, so that no edit of a set
// recreates one, and names those that are new. Children left over are lost targets.
func Pair(set string, variants []*Variant, children []*v1alpha1.Hydration, ns Namespace) []Member {
	members := make([]Member, len(variants))
	for i, v := range variants {
		members[i].Variant = v
	}
	free := slices.SortedFunc(slices.Values(children), func(a, b *v1alpha1.Hydration) int { return strings.Compare(a.Name, b.Name) })
	names := make(map[string]bool, len(free))
	published := make(map[string]bool, len(free))
	for _, child := range free {
		names[child.Name] = true
		if child.Status.Published != nil {
			published[child.Annotations[v1alpha1.TargetAnnotation]] = true
		}
	}
	wanted, twice := make(map[string]bool, len(variants)), map[string]bool{}
	for _, v := range variants {
		if wanted[v.Target] {
			twice[v.Target] = true
		}
		wanted[v.Target] = true
	}
	// A renamed site takes over the Hydration that owns its folder, even if it
	// has one of its own by now. Otherwise the folder would be removed first.
	// A site that has a folder elsewhere is moving, not renamed.
	renamed := func(k pairKey) pairKey {
		if wanted[k.target] && published[k.target] {
			return k
		}
		return pairKey{downstream: k.downstream}
	}
	free = match(members, free, renamed, func(h *v1alpha1.Hydration) bool {
		return !wanted[h.Annotations[v1alpha1.TargetAnnotation]] && h.Status.Published != nil
	})
	// Of two Hydrations that are left with one target, the owner comes first.
	free = match(members, free, func(k pairKey) pairKey { return k }, func(h *v1alpha1.Hydration) bool { return h.Status.Published != nil })
	free = inherit(set, members, free, ns)
	free = match(members, free, func(k pairKey) pairKey { return k }, nil)
	free = match(members, free, func(k pairKey) pairKey { return pairKey{target: k.target} }, nil)
	free = match(members, free, func(k pairKey) pairKey { return pairKey{downstream: k.downstream} }, nil)

	for _, m := range members {
		names[m.Name] = true
	}
	for i := range members {
		m := &members[i]
		if m.Name != "" || m.Variant.Err != nil {
			continue
		}
		// Entries for one site are told apart by their folders, so that their order does not matter.
		var folder v1alpha1.Downstream
		if twice[m.Variant.Target] {
			folder = m.Variant.Spec.Downstream.Folder()
		}
		for attempt := 0; m.Name == "" || names[m.Name] || ns.taken(set, m.Name); attempt++ {
			m.Name = childName(set, m.Variant.Target, folder, attempt)
		}
		names[m.Name] = true
	}
	for _, child := range free {
		members = append(members, Member{Name: child.Name, Child: child})
	}
	return members
}

// inherit gives each member without a child the Hydration that its folder's lock names, whether that
// exists or not, and returns the children that stay free.
func inherit(set string, members []Member, free []*v1alpha1.Hydration, ns Namespace) []*v1alpha1.Hydration {
	used, moving := map[string]bool{}, map[string]bool{}
	for _, m := range members {
		used[m.Name] = true
	}
	for _, child := range free {
		if child.Status.Published != nil {
			used[child.Name], moving[child.Annotations[v1alpha1.TargetAnnotation]] = true, true
		}
	}
	inherited := map[string]bool{}
	for i := range members {
		m := &members[i]
		if m.Name != "" || moving[m.Variant.Target] {
			continue
		}
		if name := ns.owner(set, m.Variant); name != "" && !used[name] {
			m.Name, m.Child = name, ns.Hydration(name)
			used[name], inherited[name] = true, true
		}
	}
	return slices.DeleteFunc(free, func(child *v1alpha1.Hydration) bool { return inherited[child.Name] })
}

type pairKey struct {
	target     string
	downstream v1alpha1.Downstream
}

// match gives each member without a child the first free one that has its key
// and is eligible, and returns the children that stay free.
func match(
	members []Member, free []*v1alpha1.Hydration, by func(pairKey) pairKey, eligible func(*v1alpha1.Hydration) bool,
) []*v1alpha1.Hydration {
	candidates := map[pairKey][]int{}
	for i, child := range free {
		if eligible == nil || eligible(child) {
			key := by(pairKey{child.Annotations[v1alpha1.TargetAnnotation], child.Spec.Downstream.Folder()})
			candidates[key] = append(candidates[key], i)
		}
	}
	if len(candidates) == 0 {
		return free
	}
	for i := range members {
		m := &members[i]
		key := by(pairKey{m.Variant.Target, m.Variant.Spec.Downstream.Folder()})
		if found := candidates[key]; m.Name == "" && len(found) > 0 {
			m.Child, m.Name = free[found[0]], free[found[0]].Name
			free[found[0]], candidates[key] = nil, found[1:]
		}
	}
	return slices.DeleteFunc(free, func(child *v1alpha1.Hydration) bool { return child == nil })
}

const (
	maxName  = 253
	maxLabel = 63
	hashSize = 10
)

// UsualName returns the name that a set gives the only Hydration of a target, unless that is taken.
func UsualName(set, target string) string { return childName(set, target, v1alpha1.Downstream{}, 0) }

// childName is <set>-<target> where that can be read in one way only. Any other name ends in a dot
// and a hash, which no plain name does. folder is the zero value unless the target has several.
func childName(set, target string, folder v1alpha1.Downstream, attempt int) string {
	legal := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(set+"-"+target))
	plain := legal == set+"-"+target && !strings.Contains(set, "-") && legal == text.Name(legal, maxName)
	identity := fmt.Appendf(nil, "%q %q %d", set, target, attempt)
	if folder.Package != "" {
		identity = fmt.Appendf(identity, " %q %q", folder.Repo, folder.Package)
	} else if plain && attempt == 0 {
		return legal
	}
	return text.Name(legal, maxName-hashSize-1) + "." + blob.Short(blob.Sum(identity), hashSize)
}

// SetLabel returns the value of v1alpha1.SetLabel on the children of a set.
func SetLabel(set string) string {
	if len(set) <= maxLabel {
		return set
	}
	// No name has an underscore.
	return text.Name(set, maxLabel-hashSize-1) + "_" + blob.Short(blob.Sum([]byte(set)), hashSize)
}
