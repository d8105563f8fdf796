package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/explain"
	"github.com/sluice-gitops/sluice/internal/text"
)

func newExplainCommand() *cobra.Command {
	var cluster Cluster
	var output outputFlag
	var question serve.Question
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "explain hydration/NAME KIND/NAME [FIELD]",
		Short: "Say where a value of one site came from",
		Long: `Print a value of a site's waiting draft, or else of its folder in Git, and each
step that decided it: the blueprint's file and line, an injected object, a layer
of a chart's values, a function, a patch, a pinned image, or a person's commit.

Write KIND as for kubectl, and FIELD as sluice diff prints it. A mapping, a list,
or no FIELD at all explains every value below it. Secrets' values are masked.

The manager renders the site again to answer. If that does not give what the
folder holds, a warning says so, and no step is guessed.`,
		Example: `  sluice explain hydration/upf-site-00007 Deployment/upf spec.replicas

  # A list's item, and a key with dots
  sluice explain hydration/upf-site-00007 deploy/upf 'spec.template.spec.containers[name=upf].image'
  sluice explain hydration/upf-site-00007 ConfigMap/user-plane/upf 'data["upf.conf"]'

  # A whole object as Git has it, for a program
  sluice explain hydration/upf-site-00007 Service/upf --published -o json`,
		Args: func(_ *cobra.Command, args []string) error {
			args = joinObject(args)
			if len(args) < 2 || len(args) > 3 {
				return errors.New("explain takes a site, an object and perhaps a field, " +
					"as in `sluice explain hydration/NAME Deployment/upf spec.replicas`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			args = joinObject(args)
			question.Object = args[1]
			if len(args) > 2 {
				question.Field = args[2]
			}
			if err := explain.Check(question.Object, question.Field); err != nil {
				return errors.New(text.Line(err.Error(), maxMessage))
			}
			answer, err := cluster.explain(cmd.Context(), args[0], question, timeout)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if output.structured() {
				return output.encode(out, answer)
			}
			_, err = io.WriteString(out, answer.Text(text.Painter(coloured(out))))
			for _, warning := range answer.Warnings {
				cmd.PrintErrln("warning:", text.Line(warning, maxMessage))
			}
			return err
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	output.addTo(cmd)
	cmd.Flags().BoolVar(&question.Published, "published", false, "explain the folder in Git, even if a draft is waiting")
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

// joinObject takes a kind and a name as two words, as a diff prints them.
func joinObject(args []string) []string {
	if len(args) < 3 || strings.ContainsAny(args[1], "/ ") {
		return args
	}
	return append([]string{args[0], args[1] + "/" + args[2]}, args[3:]...)
}

func (c *Cluster) explain(ctx context.Context, site string, question serve.Question, timeout time.Duration) (*explain.Explanation, error) {
	s, err := c.open(site, nil)
	if err != nil {
		return nil, err
	} else if s.IsSet() {
		return nil, fmt.Errorf("explain takes one site, as hydration/NAME or with --site: each site of %s has values of its own", s)
	}
	now, err := s.await(ctx, timeout)
	if err != nil {
		return nil, err
	}
	h, _ := now.Object.(*v1alpha1.Hydration)
	published := h.Status.Published != nil && h.Status.Published.Output != ""
	switch {
	case h.Spec.AsBlueprint != nil:
		return nil, fmt.Errorf("%s publishes a blueprint, whose values each site decides: explain a site that uses it", s)
	case !published && !draft.Unpublished(&h.Status):
		return nil, fmt.Errorf("%s has neither a draft nor a folder in Git: %s", s, now.Message)
	}
	files, err := c.files(s.api, timeout)
	if err != nil {
		return nil, err
	}
	return files.Explain(ctx, h, question)
}
