package explain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// query names an object. Its group and namespace may be left out.
type query manifest.ID

// parseQuery reads KIND[.GROUP]/[NAMESPACE/]NAME. A space may follow the kind,
// as in a diff.
func parseQuery(text string) (query, error) {
	text = strings.TrimSpace(text)
	var q query
	if i := strings.IndexAny(text, "/ "); i > 0 {
		q.Kind, q.Group, _ = strings.Cut(text[:i], ".")
		q.Name = text[i+1:]
		if namespace, name, ok := strings.Cut(q.Name, "/"); ok {
			q.Namespace, q.Name = namespace, name
		}
	}
	if q.Kind == "" || q.Name == "" || len(text) > maxPathLength {
		return q, fmt.Errorf("%.100q is not of the form KIND/NAME or KIND/NAMESPACE/NAME", text)
	}
	return q, nil
}

// String omits the group and the namespace if q has none.
func (q query) String() string {
	return strings.Replace(manifest.ID(q).String(), " ", "/", 1)
}

// among returns the objects that q matches. It skips local config, which the folder does not show either.
func (q query) among(objects []*manifest.Object) []*manifest.Object {
	found := where(objects, func(o *manifest.Object) bool {
		return o.Name() == q.Name && strings.EqualFold(o.Kind(), q.Kind) && !o.IsLocalConfig() &&
			(q.Group == "" || strings.EqualFold(o.Group(), q.Group)) && (q.Namespace == "" || o.ID().Key().Namespace == q.Namespace)
	})
	// The core group has no name by which to choose it.
	core := where(found, func(o *manifest.Object) bool { return o.Group() == "" })
	if len(core) > 0 {
		return core
	}
	return found
}

func where(objects []*manifest.Object, keep func(*manifest.Object) bool) (kept []*manifest.Object) {
	for _, o := range objects {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// follow finds the object through all steps. It may have had that name only on
// the way, or be gone by the end.
func (t *tracing) follow(q query) error {
	at, o, err := t.find(q)
	if err != nil {
		return err
	}
	last := len(t.steps) - 1
	t.lineage = make([]*manifest.Object, len(t.steps))
	t.lineage[at] = o
	for i := at; i > 0 && t.lineage[i] != nil; i-- {
		t.lineage[i-1] = t.steps[i].ancestor(t.lineage[i], &t.steps[i-1])
	}
	for i := at + 1; i <= last; i++ {
		heirs := where(t.steps[i].objects, func(heir *manifest.Object) bool {
			return heir.Kind() == o.Kind() && !heir.IsLocalConfig() && t.steps[i].ancestor(heir, &t.steps[i-1]) == o
		})
		if len(heirs) > 1 {
			return fmt.Errorf("%s has become several objects: ask for one of %s", q, listObjects(heirs))
		} else if len(heirs) == 0 {
			break
		}
		o = heirs[0]
		t.lineage[i] = o
	}
	// Where only a part of the folder came out the same, this object must be of it.
	if t.replay != nil && !t.answer.Reproduced && !sameObject(t.lineage[last-2], t.lineage[last-1]) {
		t.replay = nil
		t.steps = t.steps[last-1:]
		t.warnf("%s is among them, so the steps within its render are unknown", q)
		return t.follow(q)
	}
	t.answer.Object = o.ID().String()
	if t.lineage[last] != nil {
		t.answer.File = o.File()
	}
	return nil
}

func sameObject(a, b *manifest.Object) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(manifest.Value(a.Node), manifest.Value(b.Node))
}

// find returns the last step that has the object.
func (t *tracing) find(q query) (int, *manifest.Object, error) {
	for i, s := range slices.Backward(t.steps) {
		if found := q.among(s.objects); len(found) == 1 {
			return i, found[0], nil
		} else if len(found) > 1 {
			return 0, nil, fmt.Errorf("%s matches several objects: ask for one of %s", q, listObjects(found))
		}
	}
	all := t.steps[len(t.steps)-1].objects
	ofKind := where(all, func(o *manifest.Object) bool { return strings.EqualFold(o.Kind(), q.Kind) })
	if len(ofKind) > 0 && len(all) > maxListed {
		return 0, nil, fmt.Errorf("the folder has no %s; of that kind it has %s", q, listObjects(ofKind))
	}
	return 0, nil, fmt.Errorf("the folder has no %s; it has %s", q, listObjects(all))
}

const maxListed = 25

func listObjects(objects []*manifest.Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, query(o.ID()).String())
	}
	slices.Sort(names)
	return list(names)
}

func list(names []string) string {
	if rest := len(names) - maxListed; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), rest)
	}
	return strings.Join(names, ", ")
}

// ancestor returns what an object of s was in the step before, or nil if it is new.
func (s *step) ancestor(o *manifest.Object, before *step) *manifest.Object {
	switch s.link {
	case inMemory:
		return source(o, s.objects, before.objects)
	case inOrder:
		mine, theirs := siblings(o, s.objects), siblings(o, before.objects)
		// An overlay can include a file more than once.
		if len(mine) == len(theirs) || before.files && len(theirs) > 0 && len(mine)%len(theirs) == 0 {
			return theirs[slices.Index(mine, o)%len(theirs)]
		}
	case inAnotherRender:
		return counterpart(o, s.objects, before.objects)
	case byIdentity:
	}
	return withID(o, before.objects)
}

// withID prefers a deployable object, which may share its name with local config.
func withID(o *manifest.Object, objects []*manifest.Object) *manifest.Object {
	name, id := o.Name(), o.ID().Key()
	found := where(objects, func(other *manifest.Object) bool { return other.Name() == name && other.ID().Key() == id })
	if i := slices.IndexFunc(found, func(other *manifest.Object) bool { return other.IsLocalConfig() == o.IsLocalConfig() }); i >= 0 {
		return found[i]
	} else if len(found) == 1 {
		return found[0]
	}
	return nil
}

// siblings returns the objects of o's kind in o's file.
func siblings(o *manifest.Object, objects []*manifest.Object) []*manifest.Object {
	return where(objects, func(other *manifest.Object) bool {
		return other.Path == o.Path && other.Package == o.Package && other.Kind() == o.Kind()
	})
}

// counterpart finds o, which is one of peers, in another render: by its name, or
// else by its place.
func counterpart(o *manifest.Object, peers, others []*manifest.Object) *manifest.Object {
	if same := withID(o, others); same != nil {
		return same
	}
	if mine, theirs := siblings(o, peers), siblings(o, others); len(mine) == len(theirs) {
		if other := theirs[slices.Index(mine, o)]; withID(other, peers) == nil {
			return other
		}
	}
	return nil
}

// source returns the input that a function or a patch has made o of. An object
// keeps its Origin through renames and copies, and a generated one its file.
func source(o *manifest.Object, peers, before []*manifest.Object) *manifest.Object {
	if slices.Contains(before, o) {
		return o
	}
	related := func(other *manifest.Object) bool {
		samePlace := other.Path == o.Path && other.Package == o.Package && other.Kind() == o.Kind()
		return other.Origin == o.Origin && (o.Origin != nil || samePlace)
	}
	mine, theirs := where(peers, related), where(before, related)
	same := withID(o, theirs)
	switch {
	case same != nil:
		return same
	case len(theirs) == 1 && o.Origin != nil:
		return theirs[0]
	case len(mine) == len(theirs):
		return theirs[slices.Index(mine, o)]
	}
	return withID(o, before) // A script may have built it anew.
}
