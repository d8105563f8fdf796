package ledger

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Rules are the folders that the Repository's spec.validation names.
type Rules struct {
	CRDs     RuleFolder `json:"crds,omitzero"`
	Policies RuleFolder `json:"policies,omitzero"`
}

// RuleFolder has Files or a Problem, unless its Path is "".
type RuleFolder struct {
	// Path is as the spec has it.
	Path    string `json:"path"`
	Files   string `json:"files,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Answer reports whether r was read for these paths.
func (r Rules) Answer(spec v1alpha1.Validation) bool {
	return r.CRDs.Path == spec.CRDs && r.Policies.Path == spec.Policies
}

// RulePath returns a folder of spec.validation from the root of the Git repository, without the slashes around it.
func RulePath(path string) string { return strings.Trim(strings.TrimPrefix(path, "./"), "/") }

// ScanRules reads the folders that spec names, and adds their files to blobs.
func (s *Scanner) ScanRules(spec v1alpha1.Validation, tip gittree.Snapshot, blobs blob.Set) Rules {
	scan := scan{digests: map[*gittree.Node]string{}, blobs: blobs}
	known := s.rules
	s.rules = map[plumbing.Hash]*Folder{}
	read := func(path string) RuleFolder {
		if path == "" {
			return RuleFolder{}
		}
		if err := tree.CheckPath(RulePath(path)); err != nil {
			return RuleFolder{Path: path, Problem: err.Error()}
		}
		dir := tip.Root.Dir(RulePath(path))
		if dir == nil {
			return RuleFolder{Path: path, Problem: "the branch has no such folder"}
		}
		f := known[dir.ID()]
		if f == nil {
			f = new(scan.read(dir))
		}
		s.rules[dir.ID()] = f
		return RuleFolder{Path: path, Files: f.Files, Problem: f.Problem}
	}
	return Rules{CRDs: read(spec.CRDs), Policies: read(spec.Policies)}
}
