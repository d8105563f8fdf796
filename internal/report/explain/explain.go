// Package explain says where a value in a site's folder came from. It renders the
// folder again, stage by stage, and believes those stages only if they end in
// what the folder holds.
package explain

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
)

// Folder is one site's folder, with functions that read its inputs. The rest travels to a worker as JSON.
type Folder struct {
	Hydration *v1alpha1.Hydration
	// Output names the listing of the folder, and Render the same without
	// people's edits. Get reads them.
	Output, Render string
	Get            blob.Getter `json:"-"`
	// Fingerprints are those of inputs that are known to give Render. Recorded is
	// the inputs that the lock records, and may be nil.
	Fingerprints []string
	Recorded     *lock.Inputs
	// Cluster has what its charts saw besides the folder and its revision.
	Cluster render.Cluster
	// Digester and Recipients are set if its Secrets are encrypted. Get and History then give them decrypted.
	Digester   sops.Digester
	Recipients []string

	Engine *render.Engine `json:"-"`
	// Current returns the blueprint that the spec names now.
	Current func() (lock.Blueprint, error)              `json:"-"`
	Read    func(lock.Blueprint) (render.Source, error) `json:"-"`
	Objects recipe.Objects                              `json:"-"`
	// History returns the folder at up to depth commits, the newest first, and
	// whether there is no older one.
	History func(depth int) ([]Version, bool, error) `json:"-"`
}

// Explanation says where one field came from, or each field below it.
type Explanation struct {
	// Draft is the digest of the waiting draft that is explained. Without one,
	// Commit holds the folder.
	Draft  string `json:"draft,omitempty"`
	Commit string `json:"commit,omitempty"`
	// RestoredFrom is the commit that a rollback took the folder from.
	RestoredFrom string          `json:"restoredFrom,omitempty"`
	Blueprint    *lock.Blueprint `json:"blueprint,omitempty"`
	// Reproduced says that rendering again gave all of the folder's objects.
	Reproduced bool   `json:"reproduced"`
	Object     string `json:"object"`
	// File holds the object within the folder, unless it was removed.
	File     string   `json:"file,omitempty"`
	Fields   []Field  `json:"fields"`
	Warnings []string `json:"warnings,omitempty"`
}

// Field is one value with its origins, the earliest first.
type Field struct {
	Path string `json:"path"`
	// Value is absent if the field was removed.
	Value   json.RawMessage `json:"value,omitempty"`
	Origins []Origin        `json:"origins"`
}

// Kind is a sort of origin.
type Kind string

// The kinds, in the order in which they can act.
const (
	Blueprint Kind = "blueprint"
	Template  Kind = "template"
	Values    Kind = "values"
	Kustomize Kind = "kustomize"
	Context   Kind = "context"
	Injection Kind = "injection"
	Function  Kind = "function"
	Patch     Kind = "patch"
	Publish   Kind = "publish"
	Pin       Kind = "pin"
	// Render stands for all of the above, where they cannot be told apart.
	Render Kind = "render"
	Edit   Kind = "edit"
)

// Action is what an origin did to a field.
type Action string

// The actions.
const (
	Set    Action = "set"
	Remove Action = "remove"
	// Keep leaves the value as it was, though other inputs would have changed it.
	Keep Action = "keep"
)

// Origin is one step that decided a value.
type Origin struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"`
	// File has the value, the template, or a function's config.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Declared is where a function or an entry of a kustomization is listed.
	Declared string    `json:"declared,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	Author   string    `json:"author,omitempty"`
	Time     time.Time `json:"time,omitzero"`

	Action Action          `json:"action"`
	Value  json.RawMessage `json:"value,omitempty"`
	// From are the inputs with whose change this value was seen to change.
	From []Input `json:"from,omitempty"`
}

// Input is one key of an injected object, of a layer of values, or of the spec.
type Input struct {
	Source string `json:"source"`
	Key    string `json:"key"`
}

// Explain answers for an object as KIND/NAME and a field as diff prints it. The
// field "" is the whole object.
func Explain(ctx context.Context, site Folder, object, field string) (*Explanation, error) {
	query, path, err := parse(object, field)
	if err != nil {
		return nil, err
	}
	t := &tracing{Folder: site}
	if err := t.gather(ctx); err != nil {
		return nil, err
	}
	query.Kind = t.kindOf(query.Kind)
	if err := t.follow(query); err != nil {
		return nil, err
	}
	paths, err := t.leaves(path)
	if err != nil {
		return nil, err
	}
	for _, p := range paths {
		t.chains = append(t.chains, t.newChain(p))
	}
	t.probe(ctx)
	t.blame()
	redactor := t.newRedactor()
	for _, c := range t.chains {
		t.answer.Fields = append(t.answer.Fields, t.field(c, redactor))
	}
	return &t.answer, ctx.Err()
}

// Check says what is wrong with the spelling of a question.
func Check(object, field string) error {
	_, _, err := parse(object, field)
	return err
}

func parse(object, field string) (query, path, error) {
	q, err := parseQuery(object)
	if err != nil {
		return q, nil, err
	}
	p, err := parsePath(field)
	return q, p, err
}

// tracing is one explanation in progress.
type tracing struct {
	Folder
	// replay is nil unless the steps come from one.
	replay *replay
	// steps end with the stored render and the output.
	steps []step
	// lineage is the object after each step, or nil.
	lineage []*manifest.Object
	chains  []*chain
	// unprobed is set if not every input could be tried.
	unprobed bool
	answer   Explanation
}

func (t *tracing) warnf(format string, args ...any) {
	t.answer.Warnings = append(t.answer.Warnings, fmt.Sprintf(format, args...))
}
