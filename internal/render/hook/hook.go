// Package hook turns Helm's hooks into objects that Flux and Argo CD treat as Helm would.
//
// Neither agent knows of releases: both apply what a folder holds, again and again. So a
// folder holds only the hooks of its own revision, and a Job has a new name in each.
package hook

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// The annotations that make an object a hook.
const (
	// Annotation holds the events of a published hook.
	Annotation = "sluice.dev/hook"
	// HelmAnnotation holds them in a chart, and in a folder that an older Sluice has published.
	HelmAnnotation   = "helm.sh/hook"
	weightAnnotation = "helm.sh/hook-weight"
	// newAnnotation marks the hooks of a release that joins a published folder. It is not published.
	newAnnotation  = "sluice.dev/hook-installs"
	argoAnnotation = "argocd.argoproj.io/hook"
)

// Phase says when a hook comes, relative to the ordinary objects.
type Phase int

// The phases, in their order.
const (
	// NotDue is for a hook of the install in an upgrade, and the other way round.
	NotDue Phase = iota
	Pre
	// Sync is Argo CD's phase for hooks that come among the ordinary objects.
	Sync
	Post
)

// Events are those of Helm's events that come when a release is applied.
var Events = []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade"}

// Hook is what an object's annotations say of it as a hook.
type Hook struct {
	// Weight orders the hooks of one phase.
	Weight int
	events []string
	// argoPhase is NotDue unless the object is a hook for Argo CD.
	argoPhase Phase
	// installs is set if its release is new, whatever the folder's revision.
	installs bool
}

// OfNewRelease marks a hook whose release is installed into a folder that has been published before.
func OfNewRelease(o *manifest.Object) *manifest.Object { return annotated(o, newAnnotation, "true") }

// Of returns nil for an object that is no hook of an install or an upgrade.
func Of(o *manifest.Object) *Hook {
	h := &Hook{argoPhase: argoPhase(o), installs: o.Annotation(newAnnotation) != ""}
	for _, event := range list(strings.ToLower(cmp.Or(o.Annotation(HelmAnnotation), o.Annotation(Annotation)))) {
		if slices.Contains(Events, event) {
			h.events = append(h.events, event)
		}
	}
	switch {
	case len(h.events) > 0:
	case h.argoPhase == NotDue:
		return nil
	case h.argoPhase == Pre:
		h.events = []string{"pre-install", "pre-upgrade"}
	default:
		h.events = []string{"post-install", "post-upgrade"}
	}
	// Argo CD orders hooks by their wave if they have one. Helm takes a bad weight for 0.
	h.Weight, _ = strconv.Atoi(cmp.Or(o.Annotation(syncWave), o.Annotation(weightAnnotation)))
	return h
}

func argoPhase(o *manifest.Object) Phase {
	switch phases := list(o.Annotation(argoAnnotation)); {
	case slices.Contains(phases, "PreSync"):
		return Pre
	case slices.Contains(phases, "Sync"):
		return Sync
	case slices.Contains(phases, "PostSync"):
		return Post
	}
	return NotDue
}

// Phase returns the first phase in which the hook comes at a revision of its folder.
func (h *Hook) Phase(revision int) Phase {
	operation := "install"
	if revision > 1 && !h.installs {
		operation = "upgrade"
	}
	switch {
	case slices.Contains(h.events, "pre-"+operation):
		return cmp.Or(h.argoPhase, Pre)
	case slices.Contains(h.events, "post-"+operation):
		return cmp.Or(h.argoPhase, Post)
	}
	return NotDue
}

// ScheduledAs returns the hook o with the events and the weight of another.
func ScheduledAs(o, other *manifest.Object) *manifest.Object {
	keys := []string{HelmAnnotation, weightAnnotation, argoAnnotation, syncWave}
	for _, key := range keys {
		if value := other.Annotation(key); value != "" {
			o = annotated(o, key, value)
		}
	}
	stale := func(key string) bool { return slices.Contains(keys, key) && other.Annotation(key) == "" }
	return o.With(manifest.WithoutAnnotations(o.Node, stale))
}

// installOnly reports whether no upgrade touches the hook. h may be nil.
func (h *Hook) installOnly() bool {
	return h != nil && !slices.Contains(h.events, "pre-upgrade") && !slices.Contains(h.events, "post-upgrade")
}

// Runs reports whether an object is of a kind whose end Helm waits for.
func Runs(o *manifest.Object) bool { return o.Is("batch/v1", "Job") || o.Is("v1", "Pod") }

// RunsOnce reports whether a published object is a hook that runs for one change alone.
func RunsOnce(o *manifest.Object) bool { return Runs(o) && o.Annotation(Annotation) != "" }

// list splits an annotation at its commas.
func list(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func annotated(o *manifest.Object, key, value string) *manifest.Object {
	return o.With(manifest.SetText(o.Node, value, "metadata", "annotations", key))
}
