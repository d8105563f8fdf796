package helm

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// The events that never come to a folder in Git.
var (
	testEvents  = []string{"test", "test-success"}
	otherEvents = []string{"pre-delete", "post-delete", "pre-rollback", "post-rollback"}
)

// publishes reports whether a document that mentions a hook may be published. Its
// warnings name no object, since the name of a hook is often random.
func (p *pass) publishes(name, document string) bool {
	node, err := manifest.ParseValue(name, document)
	events := manifest.Get(node, "metadata", "annotations", hook.HelmAnnotation)
	if err != nil || events == nil {
		return true // A syntax error is reported when the whole file is read.
	}
	kind := manifest.Text(node, "kind")
	var applied, missed bool
	for event := range strings.SplitSeq(strings.ToLower(events.Value), ",") {
		switch event = strings.TrimSpace(event); {
		case slices.Contains(hook.Events, event):
			applied = true
		case slices.Contains(otherEvents, event):
			missed = true
		case !slices.Contains(testEvents, event):
			p.warnf("%s: left out: a %s with the hook %.100q, which Helm does not know", name, kind, event)
			return false
		}
	}
	if missed && !applied {
		p.warnf("%s: left out: a %s with the hook %q, which must not run on apply", name, kind, events.Value)
	}
	return applied
}

// settleHooks gives each hook an identity of its own, which patches and overlays need. It keeps
// the hooks of other revisions, so that a patch of one always matches. Package hook drops them.
func (j *job) settleHooks(output Output) Output {
	s := settlement{revision: j.options.Revision, replaced: map[*manifest.Object]*manifest.Object{}}
	var ids []manifest.ID
	twins := map[manifest.ID][]*manifest.Object{}
	for _, name := range slices.Sorted(maps.Keys(output.Files)) {
		for _, o := range output.Files[name].Objects {
			if o.IsSealed() {
				continue
			}
			if o.Name() == "" && hook.Of(o) != nil {
				s.replaced[o] = withGeneratedName(o)
			}
			if j.options.IsInstall && j.release.IsUpgrade() && hook.Of(o) != nil {
				s.replaced[o] = hook.OfNewRelease(s.current(o))
			}
			id := s.current(o).ID().Key()
			if twins[id] == nil {
				ids = append(ids, id)
			}
			twins[id] = append(twins[id], o)
		}
	}
	for _, id := range ids {
		if len(twins[id]) > 1 && id.Name != "" {
			s.settle(twins[id])
		}
	}
	output.Files = s.applyTo(output.Files)
	output.Warnings = slices.Concat(output.Warnings, s.warnings)
	return output
}

// withGeneratedName names a hook after its generateName, if it has one.
func withGeneratedName(o *manifest.Object) *manifest.Object {
	prefix := manifest.Text(o.Node, "metadata", "generateName")
	if prefix == "" {
		return o
	}
	// A Job gets a hash later. Any other object needs one that stays, or no sync could update it.
	name := strings.TrimRight(prefix, "-.")
	if !hook.Runs(o) {
		const maxPrefix, hashLength = 58, 5 // as the API server has them
		name = prefix[:min(len(prefix), maxPrefix)] + blob.Short(blob.SumJSON([]any{o.File(), o.Index}), hashLength)
	}
	metadata := manifest.Without(manifest.Get(o.Node, "metadata"), func(key string) bool { return key == "generateName" })
	return o.With(manifest.Set(o.Node, manifest.SetText(metadata, name, "name"), "metadata"))
}

// settlement collects the changes that settleHooks makes.
type settlement struct {
	revision int
	// replaced holds nil for an object that is dropped.
	replaced map[*manifest.Object]*manifest.Object
	warnings []string
}

func (s *settlement) current(o *manifest.Object) *manifest.Object {
	if replacement, ok := s.replaced[o]; ok {
		return replacement
	}
	return o
}

func (s *settlement) phase(o *manifest.Object) hook.Phase { return hook.Of(o).Phase(s.revision) }

// settle decides between objects of one identity. Helm allows those, since it creates each hook anew.
func (s *settlement) settle(twins []*manifest.Object) {
	var ordinary, due, others []*manifest.Object
	for _, o := range twins {
		switch {
		case hook.Of(o) == nil:
			ordinary = append(ordinary, o)
		case s.phase(o) == hook.NotDue:
			others = append(others, o)
		default:
			due = append(due, o)
		}
	}
	if len(ordinary)+len(due) == 0 {
		others = others[1:]
	}
	for _, o := range others {
		s.replaced[o] = nil
	}
	slices.SortStableFunc(due, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(s.phase(a), s.phase(b)), cmp.Compare(hook.Of(a).Weight, hook.Of(b).Weight))
	})
	switch {
	case len(due) == 0:
	case hook.Runs(due[0]):
		s.number(due, len(ordinary))
	case len(ordinary) > 0:
		s.keepOne(ordinary[0], due)
		if s.phase(due[0]) == hook.Pre {
			o := ordinary[0]
			s.replaced[o] = o.With(manifest.SetText(o.Node, "true", "metadata", "annotations", hook.TwinAnnotation))
		}
	default:
		// Helm leaves the last one, and Jobs may need it from the time of the first.
		last := due[len(due)-1]
		s.keepOne(last, due[:len(due)-1])
		s.replaced[last] = hook.ScheduledAs(s.current(last), due[0])
	}
}

// number tells Jobs of one name apart, since each of them runs. taken counts the ordinary ones.
func (s *settlement) number(jobs []*manifest.Object, taken int) {
	for i, o := range jobs {
		if n := taken + i + 1; n > 1 {
			job := s.current(o)
			s.replaced[o] = job.With(manifest.SetText(job.Node, fmt.Sprintf("%s-%d", job.Name(), n), "metadata", "name"))
		}
	}
}

func (s *settlement) keepOne(kept *manifest.Object, dropped []*manifest.Object) {
	content := func(o *manifest.Object) any {
		return manifest.Value(manifest.Without(o.Node, func(key string) bool { return key == "metadata" }))
	}
	for _, o := range dropped {
		s.replaced[o] = nil
		if !reflect.DeepEqual(content(o), content(kept)) {
			s.warnings = append(s.warnings, fmt.Sprintf("%s: left out: a hook with other content than the %s of the same name in %s",
				o.File(), o.Kind(), kept.File()))
		}
	}
}

// applyTo changes none of the files, which sites share.
func (s *settlement) applyTo(files map[string]manifest.File) map[string]manifest.File {
	settled := make(map[string]manifest.File, len(files))
	for name, file := range files {
		var objects []*manifest.Object
		for _, o := range file.Objects {
			if now := s.current(o); now != nil {
				objects = append(objects, now)
			}
		}
		if slices.Equal(objects, file.Objects) {
			settled[name] = file
		} else if len(objects) > 0 {
			settled[name] = manifest.File{Objects: objects}
		}
	}
	return settled
}
