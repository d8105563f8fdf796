package builtin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render/function"
)

func TestImportPorchConvertsInPlace(t *testing.T) {
	result := check(t, "import-porch", "", `---
apiVersion: «config.porch.kpt.dev→sluice.dev»/v1alpha1
kind: «PackageVariant→Hydration»
metadata: {name: dns}
spec:
  upstream:
    repo: catalog # Where it comes from.
    package: dns
    revision: «2→v2»
  downstream: {repo: edge, package: dns«→, site: dns»}
  packageContext: {data: {dnssec: "no"}}
  «colour: blue→adoptionPolicy: adoptExisting»
`,
		object("v1 ConfigMap other"),
		object(`config.porch.kpt.dev/v1alpha1 PackageVariant sample, annotations: {config.kubernetes.io/local-config: "true"}`))
	wantText(t, result, "# Where it comes from.")
	if got := fmt.Sprint(result.Findings); got != "[app.yaml: PackageVariant dns: spec.colour: dropped: unknown field]" {
		t.Error(got)
	}
}

func TestImportPorchFailsOnWhatItCannotConvert(t *testing.T) {
	input := read(t, "app.yaml", object("config.porch.kpt.dev/v1alpha1 Repository images", "spec: {type: oci}"))
	result, err := run(t, "import-porch", "", input)
	if f := result.Findings; err != nil || len(f) != 1 || f[0].Severity != function.SeverityError ||
		!strings.Contains(f[0].Message, "spec.type") {
		t.Error(f, err)
	}
	if _, err := run(t, "import-porch", configMap("{a: b}"), input); err == nil {
		t.Error("a config is accepted")
	}
}
