// Package health reads what a site has applied, and how it fares, from the
// object that reports on it.
package health

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Verdict says how a site fares with one revision.
type Verdict int

// The verdicts. Progressing is the lack of one.
const (
	Progressing Verdict = iota
	Healthy
	Failed
)

func (v Verdict) String() string {
	switch v {
	case Healthy:
		return "Healthy"
	case Failed:
		return "Failed"
	default:
		return "Progressing"
	}
}

// Report is what a site says of itself.
type Report struct {
	// Commit is the revision that the verdict is about, as 40 hex digits. While
	// Progressing, it is the last that the site took up. It is "" if unknown.
	Commit string
	// Artifact is the digest of the OCI artifact that the site has taken up, if it reads one.
	Artifact string
	Verdict  Verdict
	// Message is one bounded line, with no times or durations.
	Message string
	// Gone is set if the object to read does not exist.
	Gone bool
	// Stuck is set if Message says what keeps the site from applying Git, or from being seen.
	// Unlike other progress, that does not pass by itself.
	Stuck bool
	// Scope is what the site syncs.
	Scope Scope
}

// Kind returns the kind of object that a check reads, or zero if it reads none.
func Kind(check *v1alpha1.HealthCheck) schema.GroupVersionKind {
	switch {
	case check == nil:
	case check.Source == v1alpha1.HealthFromFlux:
		return schema.GroupVersionKind{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "Kustomization"}
	case check.Source == v1alpha1.HealthFromArgoCD:
		return schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}
	case check.Source == v1alpha1.HealthFromObject && check.Rule != nil:
		return schema.FromAPIVersionAndKind(check.Rule.APIVersion, check.Rule.Kind)
	}
	return schema.GroupVersionKind{}
}

// Read returns what an object says. It fails only for a rule that does not
// compile, whatever the object, which may be nil. It is safe for concurrent use.
func Read(check *v1alpha1.HealthCheck, object map[string]any) (Report, error) {
	var report Report
	switch check.Source {
	case v1alpha1.HealthFromFlux:
		report = readKustomization(object)
		report.Scope = kustomizationScope(object)
	case v1alpha1.HealthFromArgoCD:
		report = readApplication(object)
		report.Scope = applicationScope(object)
	case v1alpha1.HealthFromObject:
		if check.Rule == nil {
			return Report{}, errors.New("rule: the source Object needs one")
		}
		rule, err := compiled(*check.Rule)
		if err != nil {
			return Report{}, err
		}
		report = rule.read(object)
	default:
		report.Message = fmt.Sprintf("the source %s reads no object", check.Source)
	}
	report.Message = Message(report.Message)
	return report, nil
}

var (
	endsInCommit = regexp.MustCompile(`(?:^|[^0-9a-fA-F])([0-9a-f]{40})$`)
	endsInDigest = regexp.MustCompile(`sha256:[0-9a-f]{64}$`)
)

// At returns a report without a verdict on the first commit and the first artifact among some revisions.
func At(revisions ...string) (r Report) {
	for _, revision := range revisions {
		r.Commit, r.Artifact = cmp.Or(r.Commit, Commit(revision)), cmp.Or(r.Artifact, endsInDigest.FindString(revision))
	}
	return r
}

// With returns r with a verdict.
func (r Report) With(verdict Verdict, message string) Report {
	r.Verdict, r.Message = verdict, message
	return r
}

// Revision returns the artifact or else the commit that r is about, or "".
func (r Report) Revision() string { return cmp.Or(r.Artifact, r.Commit) }

// Commit returns the hash that a revision such as "main@sha1:…" ends in, or "".
func Commit(revision string) string {
	if match := endsInCommit.FindStringSubmatch(revision); match != nil {
		return match[1]
	}
	return ""
}

// field returns what an object has under some keys, or zero if that is no T.
func field[T any](object any, keys ...string) T {
	fields, _ := object.(map[string]any)
	value, _, _ := unstructured.NestedFieldNoCopy(fields, keys...)
	typed, _ := value.(T)
	return typed
}

// condition returns the object's condition of a type, or nil.
func condition(object map[string]any, conditionType string) any {
	for _, c := range field[[]any](object, "status", "conditions") {
		if field[string](c, "type") == conditionType {
			return c
		}
	}
	return nil
}

// explain joins a summary and its detail, either of which may be empty.
func explain(summary, detail string) string {
	if summary == "" || detail == "" {
		return summary + detail
	}
	return summary + ": " + detail
}
