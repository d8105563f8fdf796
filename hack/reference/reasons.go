package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// reason is a constant of the API whose name ends in Reason.
type reason struct {
	name, meaning string
	kinds         []string
}

// ownKind finds the kind in the comment of a block of reasons.
var ownKind = regexp.MustCompile(`^Reasons of an? (\w+)`)

// otherKinds has the kinds that a reason's block does not name.
var otherKinds = map[string][]string{
	v1alpha1.AwaitingApprovalReason:   {hydration, set, approval},
	v1alpha1.FetchFailedReason:        {hydration},
	v1alpha1.InvalidPathReason:        {repository, hydration},
	v1alpha1.InvalidRulesReason:       {repository},
	v1alpha1.KindNotAllowedReason:     {set},
	v1alpha1.KindUnavailableReason:    {repository, set},
	v1alpha1.MirroringReason:          {set},
	v1alpha1.PathConflictReason:       {repository},
	v1alpha1.ProgressingReason:        {repository, hydration, set},
	v1alpha1.PublishedReason:          {hydration, set, approval},
	v1alpha1.PublishingReason:         {set, approval},
	v1alpha1.RejectedReason:           {approval},
	v1alpha1.RetryingReason:           {repository, hydration, set},
	v1alpha1.ScheduledReason:          {set, approval},
	v1alpha1.SourceNotReadyReason:     {repository},
	v1alpha1.SuspendedReason:          {repository, hydration, set},
	v1alpha1.VerificationFailedReason: {hydration},
}

// readReasons returns the reasons in a folder of Go files, by name. It fails for one
// that no page would explain.
func readReasons(dir string) (reasons []reason, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if block, ok := declaration.(*ast.GenDecl); ok && block.Tok == token.CONST {
				reasons = append(reasons, reasonsIn(block)...)
			}
		}
	}
	for _, r := range reasons {
		if r.meaning == "" {
			return nil, fmt.Errorf(`%[1]sReason lacks a comment of the form "%[1]sReason: what it means."`, r.name)
		} else if len(r.kinds) == 0 {
			return nil, fmt.Errorf(`%sReason is of no kind: put it in a block "Reasons of a KIND", or in otherKinds`, r.name)
		}
	}
	slices.SortFunc(reasons, func(a, b reason) int { return strings.Compare(a.name, b.name) })
	return reasons, nil
}

func reasonsIn(block *ast.GenDecl) (reasons []reason) {
	var own []string
	if match := ownKind.FindStringSubmatch(block.Doc.Text()); match != nil {
		own = match[1:]
	}
	for _, spec := range block.Specs {
		constant := spec.(*ast.ValueSpec)
		if name, ok := strings.CutSuffix(constant.Names[0].Name, "Reason"); ok {
			_, meaning, _ := strings.Cut(oneLine(cmp.Or(constant.Doc, block.Doc).Text()), ": ")
			reasons = append(reasons, reason{name, meaning, slices.Concat(own, otherKinds[name])})
		}
	}
	return reasons
}

func (p *page) reasons(kind string, all []reason) {
	p.printf("\n## Reasons\n\nThese are the reasons of the conditions `Ready`, `Reconciling` and `Stalled`.\n")
	p.printf("[Troubleshooting](../operate/troubleshooting.md) says what to do about them.\n")
	switch kind {
	case hydration:
		p.printf("The reason of `Healthy` is the `state` in [status.health](#statushealth).\n")
	case set:
		p.printf("A set also repeats the [Hydration's reason](hydration.md#reasons) that all its failed targets share.\n")
	}
	p.header("Reason", "Meaning")
	for _, r := range all {
		if slices.Contains(r.kinds, kind) {
			p.row("`"+r.name+"`", plain(r.meaning))
		}
	}
}
