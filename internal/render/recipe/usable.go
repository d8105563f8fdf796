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

// Judged says what each input from another object holds.
func (r *Recipe) Judged() []Input { return r.judged }

// fileExtensions tell a key that holds a file from a setting such as log.level,
// for which "" is a value like any other.
var fileExtensions = []string{
	".yaml", ".yml", ".json", ".conf", ".cfg", ".ini", ".toml", ".properties", ".env", ".xml", ".txt", ".html", ".sh", ".pem", ".crt",
}

// judge notes what an injected object holds.
func (r *Recipe) judge(from lock.Injected, content, status map[string]any) error {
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
			r.judged = append(r.judged, part)
		}
		if whole.State != usable.Filled {
			whole.State = part.State
		}
	}
	r.judged = append(r.judged, whole)
	return nil
}

func refuseLFS(in Input, text string) error {
	if err := manifest.RefuseLFS(in.Name(), []byte(text)); err != nil {
		return problem.Stall(v1alpha1.RenderFailedReason, "%w", err)
	}
	return nil
}
