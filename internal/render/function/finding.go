package function

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// The severities of a Finding.
const (
	SeverityError   = "error"
	SeverityWarning = "warning"
	SeverityInfo    = "info"
)

// Finding is one of a ResourceList's results. All but Severity and Message may
// be empty.
type Finding struct {
	Severity string
	Message  string
	// Object is what the finding is about, such as "Deployment.apps edge/upf".
	Object string
	// Field is a path within that object, and File is where it stands.
	Field, File string
}

// String returns the finding as one line, without its severity.
func (f Finding) String() string {
	parts := []string{f.File, f.Object, f.Field, f.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// ReadFinding reads one of a ResourceList's results. It does not check the severity.
func ReadFinding(result *yaml.Node) Finding {
	f := Finding{
		Severity: cmp.Or(manifest.Text(result, "severity"), SeverityInfo),
		Message:  manifest.Text(result, "message"),
		Field:    manifest.Text(result, "field", "path"),
		File:     manifest.Text(result, "file", "path"),
	}
	if ref := manifest.Get(result, "resourceRef"); !manifest.IsNull(ref) {
		group, _ := resid.ParseGroupVersion(manifest.Text(ref, "apiVersion"))
		f.Object = strings.TrimSpace(manifest.ID{
			Group: group, Kind: manifest.Text(ref, "kind"), Namespace: manifest.Text(ref, "namespace"),
			Name: cmp.Or(manifest.Text(ref, "name"), manifest.Text(ref, "metadata", "name")),
		}.String())
	}
	return f
}
