// Package rule decides whether a Repository's rule approves a change by itself.
package rule

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/expr"
)

var withoutChanges, withChanges = environments()

func environments() (without, with expr.Env) {
	facts := map[string]*cel.Type{
		"initial": cel.BoolType, "path": cel.StringType, "blueprint": cel.StringType, "revision": cel.StringType,
	}
	all := maps.Clone(facts)
	all["changes"] = cel.ListType(expr.Object)
	return expr.Environment(facts), expr.Environment(all)
}

// Rule is a compiled AutomaticRule. It is safe for concurrent use.
type Rule struct {
	initial    bool
	when       expr.Program
	needsFiles bool
}

// Input is one draft.
type Input struct {
	// Initial is true for a folder's first publication.
	Initial                   bool
	Path, Blueprint, Revision string
	// Before and After are read only by a rule that NeedsFiles.
	Before, After tree.Files
}

// Compile checks a rule. Its errors start with the field.
func Compile(r v1alpha1.AutomaticRule) (*Rule, error) {
	if r.When == "" {
		if !r.Initial {
			return nil, errors.New("when: must be given, unless initial is true")
		}
		return &Rule{initial: true}, nil
	}
	// What compiles without the variable changes does not read it.
	if when, err := withoutChanges.Compile(string(r.When), cel.BoolType); err == nil {
		return &Rule{initial: r.Initial, when: when}, nil
	}
	when, err := withChanges.Compile(string(r.When), cel.BoolType)
	if err == nil {
		err = checkFields(string(r.When))
	}
	if err != nil {
		return nil, fmt.Errorf("when: %w", err)
	}
	return &Rule{initial: r.Initial, when: when, needsFiles: true}, nil
}

// NeedsFiles reports whether Matches reads the folders.
func (r *Rule) NeedsFiles() bool { return r.needsFiles }

// Matches reports whether all that the rule gives holds. With an error, it does not.
func (r *Rule) Matches(in Input) (bool, error) {
	if r.initial && !in.Initial {
		return false, nil
	}
	if r.when == nil {
		return true, nil
	}
	variables := map[string]any{"initial": in.Initial, "path": in.Path, "blueprint": in.Blueprint, "revision": in.Revision}
	if r.needsFiles {
		list, err := changes(in)
		if err != nil {
			return false, fmt.Errorf("compare the folders: %w", err)
		}
		variables["changes"] = list
	}
	out, err := r.when(variables)
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	return out == types.True, nil
}

// changes returns the variable of that name.
func changes(in Input) ([]any, error) {
	found, err := compare.Folders(in.Before, in.After)
	if err != nil {
		return nil, err
	}
	// A chart's hooks run again with every change of it, so a rule judges that change, if there is one.
	isRerun := func(c compare.Change) bool { return c.Rerun }
	if others := slices.DeleteFunc(slices.Clone(found), isRerun); len(others) > 0 {
		found = others
	}
	// all() holds for an empty list. A first publication is more than new tags
	// even if it is empty or takes over what was there: it adds the folder.
	if in.Initial && !slices.ContainsFunc(found, func(c compare.Change) bool { return !c.ImageTag }) {
		found = append(found, compare.Change{Op: compare.Add})
	}
	list := make([]any, len(found))
	for i, c := range found {
		list[i] = fieldsOf(c)
	}
	return list, nil
}
