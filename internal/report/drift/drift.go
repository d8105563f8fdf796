// Package drift lists the sites whose folders people have edited in Git.
package drift

import (
	"io"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

const shortCommit = 12

// Edit is the last edit of one site. Its JSON is the output of `sluice drift`.
type Edit struct {
	Namespace string `json:"namespace"`
	Hydration string `json:"hydration"`
	Repo      string `json:"repo"`
	Path      string `json:"path"`
	Commit    string `json:"commit,omitempty"`
	Author    string `json:"author,omitempty"`
	Time      string `json:"time,omitempty"`
	Reason    string `json:"reason"`
}

// Edits returns one for each site that has drifted. The result is never nil.
func Edits(sites []v1alpha1.Hydration) []Edit {
	edits := []Edit{}
	for i := range sites {
		h := &sites[i]
		drift := h.Status.Drift
		if drift == nil {
			continue
		}
		edit := Edit{
			Namespace: h.Namespace, Hydration: h.Name, Repo: h.Spec.Downstream.Repo, Path: h.Spec.Downstream.Package,
			Commit: drift.Commit, Author: drift.Author, Reason: h.Status.Ready().Reason,
		}
		if drift.Time != nil {
			edit.Time = drift.Time.UTC().Format(time.RFC3339)
		}
		edits = append(edits, edit)
	}
	return edits
}

// Print prints a row for each edit.
func Print(out io.Writer, table *text.Table, edits []Edit) error {
	table.Row("NAMESPACE", "HYDRATION", "REPO", "PATH", "COMMIT", "AUTHOR", "TIME", "STATUS")
	for _, e := range edits {
		table.Row(e.Namespace, e.Hydration, e.Repo, e.Path, blob.Short(e.Commit, shortCommit), e.Author, e.Time, e.Reason)
	}
	return table.Print(out)
}
