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
	heard    heard
	session  Session
	// changed fires at any change, and objectsChanged at one that may change a verdict.
	changed, objectsChanged signal
}

// signal is a channel that is closed at the next event. It is nil while nobody waits for one.
type signal chan struct{}

func (s *signal) next() <-chan struct{} {
	if *s == nil {
		*s = make(signal)
	}
	return *s
}

func (s *signal) fire() {
	if *s != nil {
		close(*s)
		*s = nil
	}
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
		m.changeObjects(func() { m.sets[o.Name] = o })
	case *v1alpha1.Hydration:
		site := memberOf(o)
		m.changeObjects(func() { m.members[o.Name] = site })
	case *v1alpha1.Approval:
		m.changeObjects(func() { m.approvals[o.Name] = o })
	}
}

// Delete forgets an object.
func (m *Model) Delete(object any) {
	m.changeObjects(func() {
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

func (m *Model) hear(h heard) {
	m.change(func() { m.heard = h })
}

func (m *Model) user() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.session.User
}

func (m *Model) changeObjects(apply func()) {
	m.change(func() {
		apply()
		m.objectsChanged.fire()
	})
}

func (m *Model) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	m.changed.fire()
}

// snapshot is a Model at one moment.
type snapshot struct {
	sets      map[string]*v1alpha1.PackageVariantSet
	members   []*member
	approvals []*v1alpha1.Approval
	trouble   string
	heard     heard
	session   Session
	// outdated is closed once the Model has moved on, and objectsOutdated once its objects have.
	outdated, objectsOutdated <-chan struct{}
}

func (m *Model) snapshot() snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := snapshot{
		sets: maps.Clone(m.sets), members: slices.Collect(maps.Values(m.members)),
		approvals: slices.Collect(maps.Values(m.approvals)), heard: m.heard, session: m.session,
		outdated: m.changed.next(), objectsOutdated: m.objectsChanged.next(),
	}
	for _, trouble := range m.troubles {
		s.trouble = max(s.trouble, trouble)
	}
	return s
}
