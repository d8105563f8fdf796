package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

func newRenderCommand() *cobra.Command {
	var injectFiles []string
	var name string
	var options worker.Options
	var withStatus, strict bool
	var site siteFlags
	cmd := &cobra.Command{
		Use:   "render DIR",
		Short: "Print the deployable objects of a local package",
		Long: `Render the kpt package, Helm chart, kustomize overlay or folder of manifests in
DIR as the manager would, and print its deployable objects as one YAML stream.
No cluster is needed. Bases and file:// dependencies may stand anywhere in the
Git checkout around DIR.

Without --inject and --name, injection points and the package context keep
their own values. Warnings and functions' results go to standard error.

So does all that a cluster would object to, with its file and line. With
--validate, an invalid object ends the command with exit code 4, and no object
is printed. A Repository's CRDs, policies and waivers apply only in sluice plan.`,
		Example: `  # The blueprint with its own values
  sluice render examples/blueprints/upf

  # Fail if Kubernetes 1.34 would refuse an object
  sluice render examples/blueprints/upf --validate --kube-version 1.34

  # What one site would get
  sluice render examples/blueprints/upf --inject site-00001.yaml --name upf

  # A chart with a site's values, and patches on top
  sluice render charts/web -f edge.yaml --namespace web --patch patches.yaml

  # The same chart as an upgrade of what a site has
  sluice render charts/web -f edge.yaml --namespace web --published fleet/clusters/edge/web

  # Compare a site with its cluster
  sluice render examples/blueprints/upf --inject site-00001.yaml | kubectl diff -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("render takes one package folder, not %d arguments", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkKubeVersion(site.kubeVersion); err != nil {
				return err
			}
			source, err := readPackage(args[0])
			if err != nil {
				return err
			}
			pool, err := worker.NewPool(options)
			if err != nil {
				return err
			}
			defer pool.Close()
			blueprint := worker.BlueprintOf(source)
			described, err := pool.Describe(cmd.Context(), blueprint)
			if err != nil {
				return err
			}
			injections, err := readInjections(injectFiles, withStatus, described.Points, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if site.published != "" && !described.UsesHelm {
				return errors.New("--published is for a chart, or an overlay that inflates one, and this package is neither")
			}
			if described.UsesHelm {
				site.helm.KubeVersion = site.kubeVersion
			}
			variant := render.Variant{Name: name, Injections: injections}
			if err := site.addTo(&variant); err != nil {
				return err
			}
			output, err := pool.Render(cmd.Context(), blueprint, variant)
			for _, result := range output.Results {
				cmd.PrintErrf("%s: function %s: %s\n", result.Severity, result.Function, result.Finding)
			}
			if err != nil {
				return err
			}
			for _, warning := range slices.Concat(output.Warnings, output.Unready) {
				cmd.PrintErrln("warning:", warning)
			}
			for _, field := range output.Drawn {
				cmd.PrintErrln("drawn anew:", field)
			}
			held, err := printFindings(cmd, source, output.Files, variant.Cluster.Published, site.kubeVersion)
			if err != nil {
				return err
			} else if strict && held > 0 {
				return exitFailing
			}
			return printObjects(cmd.OutOrStdout(), output.Files)
		},
	}
	cmd.Flags().StringArrayVar(&injectFiles, "inject", nil, "a `FILE` of objects for the package's injection points; can be repeated")
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` in the package context: the last element of the downstream package")
	cmd.Flags().BoolVar(&withStatus, "with-status", false, "inject each object's status too")
	cmd.Flags().BoolVar(&strict, "validate", false, "exit with 4 if a cluster would refuse an object")
	AddRenderFlags(cmd.Flags(), &options)
	site.register(cmd.Flags())
	return cmd
}

func readInjections(files []string, withStatus bool, points []render.Point, warnings io.Writer) ([]render.Injection, error) {
	var injections []render.Injection
	for _, file := range files {
		objects, err := readObjects(file)
		if err != nil {
			return nil, fmt.Errorf("--inject: %w", err)
		}
		for _, o := range objects {
			injection, err := render.NewInjection(o)
			if err != nil {
				return nil, err
			}
			if withStatus {
				injection.Status, _ = manifest.Value(manifest.Get(o.Node, "status")).(map[string]any)
			}
			if !slices.ContainsFunc(points, func(p render.Point) bool { return o.Is(p.APIVersion, p.Kind) }) {
				return nil, o.Errorf("%s %s %q matches no injection point; the package has %s",
					o.APIVersion(), o.Kind(), o.Name(), describePoints(points))
			}
			if slices.ContainsFunc(injections, func(in render.Injection) bool { return o.Is(in.APIVersion, in.Kind) }) {
				_, _ = fmt.Fprintf(warnings, "warning: %s: %q is not injected: the first %s wins\n", o.Position(), o.Name(), o.Kind())
			}
			injections = append(injections, injection)
		}
	}
	return injections, nil
}

func readObjects(name string) ([]*manifest.Object, error) {
	data, err := readFile(name)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Read(name, data)
	if err == nil && len(file.Objects) == 0 {
		err = fmt.Errorf("%s: holds no Kubernetes object", name)
	}
	return file.Objects, err
}

func describePoints(points []render.Point) string {
	if len(points) == 0 {
		return "none"
	}
	names := make([]string, len(points))
	for i, p := range points {
		names[i] = fmt.Sprintf("%s %s %q", p.APIVersion, p.Kind, p.Name)
	}
	return strings.Join(names, ", ")
}

// printObjects joins objects, not files: a file may start with "---" or leave
// its last line open.
func printObjects(w io.Writer, files tree.Files) error {
	var documents [][]byte
	for _, name := range files.Paths() {
		file, err := manifest.Read(name, files[name])
		if err != nil {
			return err
		}
		for _, o := range file.Objects {
			document, err := manifest.Encode(o)
			if err != nil {
				return err
			}
			documents = append(documents, document)
		}
	}
	if _, err := w.Write(manifest.Join(documents)); err != nil {
		return fmt.Errorf("print the objects: %w", err)
	}
	return nil
}
