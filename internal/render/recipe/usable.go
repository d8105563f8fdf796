package recipe

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Input is an injected object, a file in one, or a layer of values from a ConfigMap.
type Input struct {
	From lock.Injected
	// Key is "" for the whole object.
	Key string
	// Values is set for a layer of values.
	Values bool
	State  usable.State
}

// Name is what a lock and a message call the input.
func (in Input) Name() string {
	if in.Key == "" {
		return in.From.Kind + " " + in.From.Name
	}
	return fmt.Sprintf("key %s of %s %s", in.Key, in.From.Kind, in.From.Name)
}

// Judged returns the inputs that come from other objects, each with whether it is usable.
func (r *Recipe) Judged() []Input { return r.inputs }

// fileExtensions tell a key that holds a file from a setting such as log.level,
// for which "" is a value like any other.
var fileExtensions = []string{
	".yaml", ".yml", ".json", ".conf", ".cfg", ".ini", ".toml", ".properties", ".env", ".xml", ".txt", ".html", ".sh", ".pem", ".crt",
}

// classify records whether an injected object, and each file in it, is usable.
func (r *Recipe) classify(from lock.Injected, content, status map[string]any) error {
	whole := Input{From: from, State: usable.Empty}
	if len(status) > 0 {
		whole.State = usable.Filled
	}
	for _, key := range slices.Sorted(maps.Keys(content)) {
		text, isText := content[key].(string)
		if !isText {
			whole.State = usable.Filled
			continue
		}
		part := Input{From: from, Key: key, State: usable.Data(key, []byte(text))}
		if err := refuseLFS(part, text); err != nil {
			return err
		}
		if slices.Contains(fileExtensions, path.Ext(key)) {
			r.inputs = append(r.inputs, part)
		}
		if whole.State != usable.Filled {
			whole.State = part.State
		}
	}
	r.inputs = append(r.inputs, whole)
	return nil
}

func refuseLFS(in Input, text string) error {
	if err := manifest.RefuseLFS(in.Name(), []byte(text)); err != nil {
		return problem.Stall(v1alpha1.RenderFailedReason, "%w", err)
	}
	return nil
}
