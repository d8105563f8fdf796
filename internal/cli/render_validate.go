package cli

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// kubeVersionForm is that of a Hydration's spec.kubeVersion.
var kubeVersionForm = regexp.MustCompile(`^v?1\.[1-9][0-9]([.+-].{0,58})?$`)

func checkKubeVersion(version string) error {
	if version != "" && !kubeVersionForm.MatchString(version) {
		return fmt.Errorf("--kube-version: %.100q is not a version of Kubernetes, such as 1.34 or v1.34.2", version)
	}
	return nil
}

// findingLabels have the outcomes that can occur with no Repository and no rollback.
var findingLabels = map[v1alpha1.Outcome]string{
	v1alpha1.OutcomeHeld: "invalid", v1alpha1.OutcomeReplaced: "replaced",
	v1alpha1.OutcomeInGit: "already published", v1alpha1.OutcomeWarned: "warning",
}

// printFindings prints all that a cluster would object to in a render of source, and
// returns the number of findings that would hold a site. published may be nil.
func printFindings(cmd *cobra.Command, source render.Source, rendered, published tree.Files, kubeVersion string) (held int, _ error) {
	blobs := blob.Set{}
	in := validate.Input{Files: blobs.AddFiles(rendered), KubeVersion: kubeVersion}
	if published != nil {
		in.Base = blobs.AddFiles(published)
	}
	in.Get = blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing })
	findings, err := validate.Draft(cmd.Context(), in)
	if err != nil {
		return 0, fmt.Errorf("validate the objects: %w", err)
	}
	blueprint := validate.NewBlueprint(source.Files, source.Dir)
	for _, f := range findings {
		cmd.PrintErrf("%s: %s\n", findingLabels[f.Outcome], validate.Describe(f.Status(blueprint)))
		if f.Holds() {
			held++
		}
	}
	if slices.ContainsFunc(findings, func(f validate.Finding) bool { return f.Holds() && f.Check == v1alpha1.CheckImmutableField }) {
		cmd.PrintErrln(diff.ImmutableAdvice)
	}
	return held, nil
}
