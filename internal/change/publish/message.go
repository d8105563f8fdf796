package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// A message lists this many of each thing. The locks hold the rest.
const (
	maxSubjects = 100
	maxLines    = 20
)

// message says what a commit changes, from which blueprints, and on whose word. mark is "" for a push.
func message(changes []Change, mark string) string {
	subjects := map[string][]Change{}
	approvers := map[string]bool{}
	for _, c := range changes {
		subject := v1alpha1.HydrationKind + " " + c.Owner.String()
		if c.Set != "" {
			subject = v1alpha1.PackageVariantSetKind + " " + c.Owner.Namespace + "/" + c.Set
		}
		subjects[subject] = append(subjects[subject], c)
		for _, a := range c.Approvals {
			if !a.Spec.Automatic {
				approvers[a.Spec.Approver] = true
			}
		}
	}

	var m lines
	if mark == "" {
		m.add("%s", headline(changes))
	} else {
		// A host may keep only this line of a commit that it squashes.
		m.add("%s (%s)", headline(changes), mark)
	}
	for i, subject := range slices.Sorted(maps.Keys(subjects)) {
		m.add("")
		if i == maxSubjects {
			m.add("And %d more: see each folder's lock.", len(subjects)-i)
			break
		}
		m.add("%s", subject)
		m.describe(subjects[subject])
	}
	if len(approvers) > 0 || mark != "" {
		m.add("")
	}
	for _, approver := range slices.Sorted(maps.Keys(approvers)) {
		m.add("Approved-by: %s", approver)
	}
	if mark != "" {
		m.add("%s%s", ledger.MarkTrailer, mark)
	}
	return text.WithoutClosing(m.String())
}

// lines is a message in which no value can start a line of its own.
type lines struct{ strings.Builder }

func (m *lines) add(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = text.Line(s, 4096)
		}
	}
	fmt.Fprintf(m, format+"\n", args...)
}

func (m *lines) describe(changes []Change) {
	var blueprints, approvals, actions []string
	for _, c := range changes {
		actions = append(actions, c.Action())
		if c.Write != nil {
			blueprints = append(blueprints, provenance(c.Write.Inputs.Blueprint))
			if from := c.Write.Inputs.RestoredFrom; from != "" {
				blueprints = append(blueprints, "restored from commit "+from)
			}
		}
		for _, a := range c.Approvals {
			by := "by " + a.Spec.Approver
			if a.Spec.Automatic {
				by = "automatically"
			}
			if a.Spec.Emergency {
				by += " as an EMERGENCY"
			}
			line := fmt.Sprintf("approved %s in Approval %s of %s: %s", by, a.Name, a.Spec.Digest, a.Spec.Comment)
			approvals = append(approvals, strings.TrimSuffix(line, ": "))
		}
	}
	for _, list := range [][]string{blueprints, approvals, actions} {
		slices.Sort(list)
		list = slices.Compact(list)
		for _, line := range list[:min(maxLines, len(list))] {
			m.add("  %s", line)
		}
		if len(list) > maxLines {
			m.add("  and %d more", len(list)-maxLines)
		}
	}
}

// provenance says where a blueprint was read. Only one from Git has a commit.
func provenance(b lock.Blueprint) string {
	b.URL = text.WithoutLogin(b.URL)
	switch {
	case b.ConfigMap != "":
		return "blueprint from ConfigMap " + b.ConfigMap
	case b.Artifact != "":
		return fmt.Sprintf("blueprint %s %s, artifact %s of %s", b.Package, b.Revision, blob.Short(b.Artifact, 12), cmp.Or(b.URL, b.Source))
	}
	return fmt.Sprintf("blueprint %s %s, commit %s of %s", b.Package, b.Revision, blob.Short(b.Commit, 12), b.URL)
}
