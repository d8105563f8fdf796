package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/ui"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/diff"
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

// uiBackend does for the page what diff, approve and reject do.
type uiBackend struct {
	*serve.Client
	// home names no subject. Its method other returns clients for those of the namespace.
	home    *subjectClient
	timeout time.Duration
}

func (b *uiBackend) may(ctx context.Context, verb, resource string) (bool, error) {
	return canI(ctx, b.home.api, authorizationv1.ResourceAttributes{
		Namespace: b.home.namespace, Verb: verb, Group: v1alpha1.GroupVersion.Group, Resource: resource,
	})
}

func (b *uiBackend) Session(ctx context.Context) (ui.Session, error) {
	self, err := whoAmI(ctx, b.home.api)
	if err != nil {
		return ui.Session{}, err
	}
	allowed, err := b.may(ctx, "create", "approvals")
	return ui.Session{User: self.Username, Namespace: b.home.namespace, MayDecide: allowed}, err
}

func (b *uiBackend) Review(ctx context.Context, set string) (*diff.Report, error) {
	s := b.home.other(v1alpha1.PackageVariantSetKind, set)
	o, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	return s.review(ctx, b.Client, o, nil)
}

func (b *uiBackend) Hydration(ctx context.Context, name string) (*v1alpha1.Hydration, error) {
	o, err := b.home.other(v1alpha1.HydrationKind, name).get(ctx)
	h, _ := o.(*v1alpha1.Hydration)
	return h, err
}

func (b *uiBackend) Decide(ctx context.Context, d ui.Decision) (string, error) {
	o := decideOptions{timeout: b.timeout, Request: vote.Request{
		Decision: d.Decision, Digest: d.Digest, Comment: d.Comment,
		AllowDeletions: d.AllowDeletions && d.Decision == v1alpha1.Approve,
	}}
	if err := o.Validate(); err != nil {
		return "", err
	}
	s := b.home.other(d.Subject.Kind, d.Subject.Name)
	object, err := s.get(ctx)
	if err != nil {
		return "", err
	}
	var outcome strings.Builder
	err = o.decide(ctx, s, subject.StateOf(object), &outcome)
	return strings.TrimSpace(outcome.String()), err
}
