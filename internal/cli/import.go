package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/crd"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/porch"
	"github.com/sluice-gitops/sluice/internal/render/function/builtin"
	"github.com/sluice-gitops/sluice/internal/text"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Convert another tool's objects into Sluice's",
		Example: `  # What Porch has in the namespace.
  sluice import porch > sluice.yaml`,
	}
	cmd.AddCommand(newImportPorchCommand())
	return cmd
}

func newImportPorchCommand() *cobra.Command {
	var cluster Cluster
	var files []string
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "porch [-f FILE]...",
		Short: "Print Porch's Repositories, PackageVariants and sets as Sluice's objects",
		Long: `Convert Porch's Repositories, PackageVariants and PackageVariantSets, from files
or else from the cluster, and print Sluice's objects. Nothing is changed.

Whatever is not carried over, or works otherwise in Sluice, is listed on standard
error. If an object cannot be converted, or a file does not parse, the others are
printed and the exit code is 1. With -f, --namespace is given to the objects that
have none.`,
		Example: `  # Everything in the cluster. Read the notes, and then apply the file.
  sluice import porch -A > sluice.yaml

  # A file, and a folder with its subfolders.
  sluice import porch -f repositories.yaml -f variants/

  # Ask the API server whether it would take the result.
  sluice import porch -f - < porch.yaml | kubectl apply --dry-run=server -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("porch takes no arguments: to read %q, put -f before it", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var in porchInput
			switch {
			case len(files) > 0 && cluster.allNamespaces:
				return errors.New("--all-namespaces reads the cluster: leave it out with -f")
			case len(files) > 0:
				err = in.readFiles(files, cmd.InOrStdin(), *cluster.flags.Namespace)
			default:
				err = in.readCluster(cmd.Context(), &cluster)
			}
			if err != nil {
				return err
			}
			return in.convert(cmd.Context(), &output, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&files, "filename", "f", nil, "a `FILE` or folder to read, or - for standard input; can be repeated")
	cluster.addListFlags(flags)
	output.addTo(cmd)
	return cmd
}

var porchOptions = porch.Options{
	CheckImage: func(image string) error {
		_, err := builtin.Lookup(image)
		return err
	},
	CheckSet: func(set *v1alpha1.PackageVariantSet) error {
		_, err := fanout.Compile(set)
		return err
	},
	InputKinds: inputs.DefaultKinds,
	Whole:      true,
}

func (in *porchInput) convert(ctx context.Context, output *outputFlag, out, errOut io.Writer) error {
	schemas, err := crd.New()
	if err != nil {
		return err
	}
	var converted []map[string]any
	var failures remarks
	failed := 0
	for i, result := range porch.Convert(in.objects, porchOptions) {
		for _, note := range result.Notes {
			in.notes.add(note.String(), in.names[i])
		}
		if result.Err == nil && result.Object != nil {
			result.Err = checkImported(ctx, schemas, result.Object)
		}
		if result.Err != nil {
			failed++
			failures.add(result.Err.Error(), in.names[i])
		} else if result.Object != nil {
			converted = append(converted, result.Object)
		}
	}
	paint := text.Painter(coloured(errOut))
	in.notes.print(errOut, paint.Paint(text.Yellow, "note:"))
	failures.print(errOut, paint.Paint(text.Red, "not converted:"))
	if len(converted)+failed == 0 && len(in.unread) > 0 {
		return errors.Join(in.unread...)
	} else if len(converted)+failed == 0 {
		return fmt.Errorf("%s has no Repository, PackageVariant or PackageVariantSet of Porch's to convert", in.origin)
	}
	if err := printImported(output, out, converted); err != nil {
		return fmt.Errorf("print the objects: %w", err)
	}
	if failed > 0 {
		err = fmt.Errorf("%d of %s could not be converted", failed, text.Count(failed+len(converted), "object"))
	}
	if err := errors.Join(append(in.unread, err)...); err != nil {
		return err
	}
	fmt.Fprintf(errOut, "Converted %s.\n", text.Count(len(converted), "object"))
	return nil
}

// checkImported fails for an object that the API server would refuse.
func checkImported(ctx context.Context, schemas crd.Schemas, object map[string]any) error {
	o := (&unstructured.Unstructured{Object: object}).DeepCopy() // Defaults are not to be printed.
	o.SetNamespace(cmp.Or(o.GetNamespace(), "default"))
	if err := schemas.Validate(ctx, o); err != nil {
		return fmt.Errorf("the API server would refuse Sluice's %s: %w", o.GetKind(), err)
	}
	return nil
}

// printImported puts Repositories first, since the others name them.
func printImported(output *outputFlag, out io.Writer, objects []map[string]any) error {
	order := []string{v1alpha1.PackageVariantSetKind, v1alpha1.HydrationKind}
	rank := func(o map[string]any) int {
		return slices.Index(order, (&unstructured.Unstructured{Object: o}).GetKind())
	}
	slices.SortStableFunc(objects, func(a, b map[string]any) int { return cmp.Compare(rank(a), rank(b)) })
	if output.format == "json" {
		return output.encode(out, map[string]any{"apiVersion": "v1", "kind": "List", "items": append([]map[string]any{}, objects...)})
	}
	stream := outputFlag{format: "yaml"}
	for _, o := range objects {
		fmt.Fprintln(out, "---")
		if err := stream.encode(out, o); err != nil {
			return err
		}
	}
	return nil
}

// remarks collects messages, and prints each once with all the objects that it is about.
type remarks struct {
	order []string
	about map[string][]string
}

func (r *remarks) add(remark, subject string) {
	if r.about == nil {
		r.about = map[string][]string{}
	}
	if r.about[remark] == nil {
		r.order = append(r.order, remark)
	}
	r.about[remark] = append(r.about[remark], subject)
}

func (r *remarks) print(out io.Writer, label string) {
	const maxLine = 1000
	for _, remark := range r.order {
		fmt.Fprintln(out, label, text.Line(remark, maxLine))
		for _, subject := range r.about[remark] {
			fmt.Fprintln(out, "   ", text.Line(subject, maxLine))
		}
	}
}
