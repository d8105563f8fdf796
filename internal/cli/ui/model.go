package ui

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// Model holds the sets, Hydrations and Approvals of one namespace.
type Model struct {
	mu        sync.Mutex
	sets      map[string]*v1alpha1.PackageVariantSet
	members   map[string]*member
	approvals map[string]*v1alpha1.Approval
	// troubles says, for each watch that fails, why.
	troubles map[string]string
	// changed is closed at the next change. It is nil while nobody waits for one.
	changed chan struct{}
}

// member is a Hydration with what is too slow to work out for every frame.
type member struct {
	*v1alpha1.Hydration
	set      string
	target   string
	labels   labels.Set
	findings diff.SiteFindings
}

func memberOf(h *v1alpha1.Hydration) *member {
	m := &member{Hydration: h, set: h.OwningSet(), target: h.Annotations[v1alpha1.TargetAnnotation], findings: diff.FindingsToReview(h)}
	m.labels, _ = gate.PlacementOf(h, nil)
	return m
}

// NewModel returns an empty Model.
func NewModel() *Model {
	return &Model{
		sets: map[string]*v1alpha1.PackageVariantSet{}, members: map[string]*member{},
		approvals: map[string]*v1alpha1.Approval{}, troubles: map[string]string{},
	}
}

// Put adds or replaces an object, which must not change afterwards.
func (m *Model) Put(object any) {
	switch o := object.(type) {
	case *v1alpha1.PackageVariantSet:
		m.change(func() { m.sets[o.Name] = o })
	case *v1alpha1.Hydration:
		site := memberOf(o)
		m.change(func() { m.members[o.Name] = site })
	case *v1alpha1.Approval:
		m.change(func() { m.approvals[o.Name] = o })
	}
}

// Delete forgets an object.
func (m *Model) Delete(object any) {
	m.change(func() {
		switch o := object.(type) {
		case *v1alpha1.PackageVariantSet:
			delete(m.sets, o.Name)
		case *v1alpha1.Hydration:
			delete(m.members, o.Name)
		case *v1alpha1.Approval:
			delete(m.approvals, o.Name)
		}
	})
}

// report notes why a watch fails, or with "" that it works.
func (m *Model) report(watch, trouble string) {
	m.change(func() { m.troubles[watch] = trouble })
}

func (m *Model) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// snapshot is a Model at one moment.
type snapshot struct {
	sets      map[string]*v1alpha1.PackageVariantSet
	members   []*member
	approvals []*v1alpha1.Approval
	trouble   string
	// outdated is closed once the Model has moved on.
	outdated <-chan struct{}
}

func (m *Model) snapshot() snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	s := snapshot{
		sets: maps.Clone(m.sets), members: slices.Collect(maps.Values(m.members)),
		approvals: slices.Collect(maps.Values(m.approvals)), outdated: m.changed,
	}
	for _, trouble := range m.troubles {
		s.trouble = max(s.trouble, trouble)
	}
	return s
}
