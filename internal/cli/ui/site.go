package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	sites "github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// maxFile bounds the text of one file on the page.
const maxFile = 256 << 10

// Files reads a site's folders, as serve.Client does. It may replace h with a
// newer version.
type Files interface {
	Draft(ctx context.Context, h *v1alpha1.Hydration) (*draft.Draft, blob.Getter, error)
	Published(ctx context.Context, h *v1alpha1.Hydration) (blob.Getter, error)
}

// siteView is all that the page shows of one site. It holds no value of a Secret.
type siteView struct {
	Name       string                 `json:"name"`
	Labels     labels.Set             `json:"labels,omitempty"`
	Upstream   v1alpha1.Upstream      `json:"upstream"`
	Downstream v1alpha1.Downstream    `json:"downstream"`
	Message    string                 `json:"message"`
	Waiting    bool                   `json:"waiting,omitempty"`
	Health     string                 `json:"health,omitempty"`
	Drift      *v1alpha1.DriftStatus  `json:"drift,omitempty"`
	Warnings   []string               `json:"warnings,omitempty"`
	Findings   []diff.Findings        `json:"findings,omitempty"`
	History    []v1alpha1.Publication `json:"history,omitempty"`
	// Packages are all of the site's, this one included, if it has several.
	Packages []sitePackage `json:"packages,omitempty"`
	folder
	// Unread says why the folder is missing.
	Unread string `json:"unread,omitempty"`
}

// sitePackage is one Hydration of a site.
type sitePackage struct {
	Name string `json:"name"`
	// Set is the tab that has it.
	Set    string        `json:"set"`
	Folder string        `json:"folder"`
	InGit  string        `json:"inGit,omitempty"`
	State  verdict.State `json:"state"`
	// Message says why its draft waits.
	Message string `json:"message,omitempty"`
}

// packagesAt returns those of h's site, by their folders, unless h is the only one.
func (s snapshot) packagesAt(h *v1alpha1.Hydration, now time.Time) (packages []sitePackage) {
	to := h.Spec.Downstream
	for _, m := range s.members {
		there := m.Spec.Downstream
		sameName := h.SiteName() != "" && m.SiteName() == h.SiteName()
		if m.Name != h.Name && !sameName && (there.Repo != to.Repo || m.Spec.AsBlueprint != nil || !sites.Together(to, there)) {
			continue
		}
		v := s.heard.verdictOf(m)
		packages = append(packages, sitePackage{
			Name: m.Name, Set: cmp.Or(m.set, noSet), Folder: there.Repo + "/" + there.Package,
			InGit: status.RevisionInGit(m.Hydration), State: v.State, Message: v.Message(now),
		})
	}
	if len(packages) < 2 || h.Spec.AsBlueprint != nil {
		return nil
	}
	slices.SortFunc(packages, func(a, b sitePackage) int {
		return cmp.Or(strings.Compare(a.Folder, b.Folder), strings.Compare(a.Name, b.Name))
	})
	return packages
}

// folder is a site's draft if one waits, and else what Git holds.
type folder struct {
	// Digest is the draft's.
	Digest string `json:"digest,omitempty"`
	Action string `json:"action,omitempty"`
	Diff   string `json:"diff,omitempty"`
	Files  []file `json:"files,omitempty"`
}

type file struct {
	Path string `json:"path"`
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"`
}

func readSite(ctx context.Context, files Files, h *v1alpha1.Hydration) siteView {
	f, err := readFolder(ctx, files, h)
	v := siteView{
		Name: h.Name, Labels: memberOf(h).labels, Upstream: h.Spec.Upstream, Downstream: h.Spec.Downstream,
		Message: h.Status.Ready().Message, Drift: h.Status.Drift, Warnings: diff.WarningsOf(h), History: h.Status.History,
		Waiting: h.Waiting(),
	}
	v.Findings = diff.GroupFindings(diff.FindingsToReview(h))
	if h.Status.Ready().Reason == v1alpha1.InvalidOutputReason && diff.HeldSites(v.Findings) > 0 {
		v.Message = diff.HeldMessage
	}
	if c := meta.FindStatusCondition(h.Status.Conditions, v1alpha1.HealthyCondition); c != nil {
		v.Health = c.Reason + ": " + c.Message
	}
	if err != nil {
		v.Unread = err.Error()
	} else {
		v.folder = f
	}
	return v
}

func readFolder(ctx context.Context, files Files, h *v1alpha1.Hydration) (f folder, _ error) {
	if draft.Unpublished(&h.Status) {
		d, get, err := files.Draft(ctx, h)
		if err != nil {
			return f, err
		}
		f = folder{Digest: h.Status.Draft.Digest, Action: d.Action()}
		f.Diff, err = diff.Unified(d, get)
		if err == nil && d.Write != nil {
			f.Files, err = masked(get, d.Write.Output)
		}
		return f, err
	}
	if p := h.Status.Published; p == nil || p.Output == "" {
		return f, nil
	}
	get, err := files.Published(ctx, h)
	if err == nil {
		f.Files, err = masked(get, h.Status.Published.Output)
	}
	return f, err
}

func masked(get blob.Getter, listing string) ([]file, error) {
	all, err := get.Files(listing)
	var files []file
	for _, path := range all.Paths() {
		text := diff.Masked(path, all[path])
		files = append(files, file{path, strings.ToValidUTF8(text[:min(maxFile, len(text))], ""), len(text) > maxFile})
	}
	return files, err
}
