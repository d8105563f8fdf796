package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/ui"
	"github.com/sluice-gitops/sluice/internal/text"
)

type uiOptions struct {
	cluster Cluster
	port    uint16
	timeout time.Duration
}

func newUICommand() *cobra.Command {
	var o uiOptions
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "See the fleet, review its changes and approve them in a browser",
		Long: `Serve a page on 127.0.0.1 that shows the sets of one namespace, live, until you
interrupt it. It acts with your kubeconfig: the role sluice-viewer can look, and
sluice-approver can also approve and reject.

The address that it prints holds a token. Whoever has that on this machine can
approve in your name.`,
		Example: `  # Print an address to open.
  sluice ui

  # Another namespace, on a port that "ssh -L 8400:127.0.0.1:8400" forwards.
  sluice ui -n edge --port 8400`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	o.cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &o.timeout)
	cmd.Flags().Uint16Var(&o.port, "port", 0, "the `PORT` to listen on (default: a free one)")
	return cmd
}

func (o *uiOptions) run(ctx context.Context, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	log.SetLogger(logr.Discard()) // The page says when a watch fails.
	server, err := ui.Listen(ctx, o.port)
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	defer server.Close()
	b, err := o.connect(ctx)
	if err != nil {
		return err
	}
	cfg, err := o.cluster.Config()
	if err != nil {
		return err
	}
	model, err := ui.Watch(ctx, cfg, b.home.api.Scheme(), b.home.namespace)
	if err != nil {
		return fmt.Errorf("watch the fleet: %w", err)
	}
	fmt.Fprintf(out, "Showing namespace %s until you interrupt this. Open:\n\n  %s\n\n", text.Line(b.home.namespace, 253), server.URL())
	return server.Serve(ctx, model, b)
}

func (o *uiOptions) connect(ctx context.Context) (*uiBackend, error) {
	api, namespace, err := o.cluster.connect()
	if err != nil {
		return nil, err
	}
	b := &uiBackend{home: &subjectClient{Ref: o.cluster.ref(v1alpha1.Subject{}), api: api, namespace: namespace}, timeout: o.timeout}
	// Check the rights first, because a watch that is refused would retry for ever.
	for _, resource := range []string{"packagevariantsets", "hydrations", "approvals"} {
		for _, verb := range []string{"list", "watch"} {
			allowed, err := b.may(ctx, verb, resource)
			if err != nil {
				return nil, err
			}
			if !allowed {
				const hint = "ask for the role sluice-viewer or sluice-approver, or choose another with -n"
				return nil, fmt.Errorf("you may not %s %s in namespace %s: %s", verb, resource, namespace, hint)
			}
		}
	}
	if err := api.List(ctx, &v1alpha1.PackageVariantSetList{}, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return nil, fmt.Errorf("list the sets: %w", err)
	}
	b.Client, err = o.cluster.files(api, o.timeout)
	return b, err
}
