package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/config"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/report/check"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	// checkRequestTimeout turns a cluster that hangs into a finding.
	checkRequestTimeout = "20s"
	managerCheck        = "Manager"
	askAdministrator    = "An administrator can run this check."
)

// checker is one run of `sluice check`. It changes nothing.
type checker struct {
	cluster   Cluster
	timeout   time.Duration
	api       client.Client
	namespace string
}

func newCheckCommand() *cobra.Command {
	var c checker
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Tell whether the installation is sound, and what to fix",
		Long: `Check the API server's version, that the CRDs, the admission policy and the roles
are those of this binary, that a manager answers, and the namespace's Repositories.
The manager also asks the Git host of each deployment Repository whether its branch
is protected, and whether its credentials may push or open pull requests.

Nothing is changed. The command fails if something is broken. What you are not
allowed to look at is "unknown", and does not fail it.`,
		Example: `  sluice check

  # The Repositories and managers of all namespaces, for a script.
  sluice check -A -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			results, err := c.run(cmd.Context())
			if err != nil {
				return err
			}
			for i := range results {
				results[i].Advice = adaptCommands(cmd.Root(), results[i].Advice)
			}
			return reportChecks(cmd.OutOrStdout(), &output, results)
		},
	}
	c.cluster.addListFlags(cmd.Flags())
	output.addTo(cmd)
	cmd.Flags().DurationVar(&c.timeout, "timeout", 5*time.Second, "how long to wait for the manager")
	return cmd
}

func (c *checker) run(ctx context.Context) (results []check.Result, err error) {
	c.cluster.defaultTimeout(checkRequestTimeout)
	api, namespace, err := c.cluster.connect()
	if err != nil {
		return nil, err
	}
	c.api = api
	c.namespace = namespace
	server, err := c.serverVersion()
	if err != nil {
		results = append(results, c.failure("API server", err))
		if !apierrors.IsForbidden(err) {
			return results, nil
		}
	} else {
		results = append(results, check.Server(server))
	}
	parts, err := check.Parts(config.Manifests)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		results = append(results, c.checkPart(ctx, part)...)
	}
	return append(results, c.checkManager(ctx)...), ctx.Err()
}

func (c *checker) serverVersion() (string, error) {
	cfg, err := c.cluster.Config()
	if err != nil {
		return "", err
	}
	server, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return "", err
	}
	info, err := server.ServerVersion()
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

// failure is the result of a check that could not read what it needs.
func (c *checker) failure(name string, err error) check.Result {
	r := check.Result{Name: name, Verdict: check.Broken, Message: err.Error(), Advice: c.cluster.advice(err)}
	if apierrors.IsForbidden(err) {
		r.Verdict = check.Unknown
		r.Message = "you are not allowed to look: " + r.Message
	}
	return r
}

func (c *checker) checkPart(ctx context.Context, part check.Part) []check.Result {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(part.GroupVersionKind())
	err := c.api.Get(ctx, client.ObjectKey{Name: part.GetName()}, live)
	denied := "you are not allowed to look"
	if apierrors.IsForbidden(err) && part.Defines() != "" {
		// Discovery tells everyone whether a kind is served.
		kind := v1alpha1.GroupVersion.WithKind(part.Defines())
		if _, unserved := c.api.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); unserved != nil {
			err = unserved
		}
		denied = "it is installed, but " + denied + " at its version"
	}
	var r check.Result
	switch missing := apierrors.IsNotFound(err) || meta.IsNoMatchError(err); {
	case err == nil:
		r = part.Compare(live)
	case part.Optional && (missing || apierrors.IsForbidden(err)):
		return nil
	case missing:
		r = part.Result(check.Broken, "it is not installed")
	case apierrors.IsForbidden(err):
		r = part.Result(check.Unknown, denied)
		r.Advice = askAdministrator
	default:
		r = c.failure(part.Result(check.Broken, "").Name, err)
	}
	return []check.Result{r}
}

// checkManager returns a result for the manager, and one for each Repository.
func (c *checker) checkManager(ctx context.Context) (results []check.Result) {
	var repos v1alpha1.RepositoryList
	files, err := c.cluster.files(c.api, 0)
	if err == nil {
		// A manager that has just started needs a moment to publish its address.
		err = poll(ctx, c.timeout, func() (bool, error) {
			repos = v1alpha1.RepositoryList{}
			var sets v1alpha1.PackageVariantSetList
			for _, list := range []client.ObjectList{&repos, &sets} {
				if err := c.api.List(ctx, list, client.InNamespace(c.namespace)); err != nil {
					return false, err
				}
			}
			results = []check.Result{c.findManager(ctx, files, sets.Items, repos.Items)}
			for i := range repos.Items {
				results = append(results, check.Repository(&repos.Items[i]))
			}
			return results[0].Verdict != check.Broken, nil
		})
	}
	switch {
	case meta.IsNoMatchError(err):
		return []check.Result{{Name: managerCheck, Verdict: check.Unknown, Message: "none can run without the CRDs"}}
	case err != nil:
		return []check.Result{c.failure(managerCheck, err)}
	case results[0].Verdict != check.OK:
		return results
	}
	return append(results, checkRights(ctx, files, repos.Items)...)
}

// checkRights has the manager ask the host of each deployment Repository that it can read.
func checkRights(ctx context.Context, files *serve.Client, repos []v1alpha1.Repository) (results []check.Result) {
	for i := range repos {
		repo := &repos[i]
		if !repo.Spec.Deployment || repo.Status.Unread {
			continue
		}
		if rights, err := files.Rights(ctx, repo); err != nil {
			results = append(results, check.Result{Name: check.RightsName(repo), Verdict: check.Unknown, Message: err.Error()})
		} else {
			results = append(results, check.Rights(repo, rights))
		}
	}
	return results
}

func (c *checker) findManager(
	ctx context.Context, files *serve.Client, sets []v1alpha1.PackageVariantSet, repos []v1alpha1.Repository,
) check.Result {
	const start = "Start `sluice manager` or read its log, and see that its --namespaces and --controllers leave nothing out."
	result := func(verdict check.Verdict, advice, message string) check.Result {
		return check.Result{Name: managerCheck, Verdict: verdict, Message: message, Advice: advice}
	}
	if names := check.Unanswered(sets, repos); len(names) > 0 {
		return result(check.Broken, start, "none has answered the spec of "+text.Names(names, len(names)))
	} else if len(repos) == 0 {
		return result(check.Unknown, "Create a Repository, or choose another namespace with -n or -A.",
			"it names its address on Repositories, and there is no Repository in "+describeNamespace(c.namespace))
	}
	var places []string
	for i := range repos {
		endpoint := repos[i].Status.Endpoint
		place := endpoint.Address + endpoint.Service
		if slices.Contains(places, place) {
			continue
		}
		if place == "" {
			return result(check.Broken, start, "none has named its address on Repository "+repos[i].Namespace+"/"+repos[i].Name)
		}
		switch err := files.Ping(ctx, &repos[i]); {
		case errors.Is(err, serve.ErrBlocked):
			return result(check.Broken, "In the cluster's firewall, "+serve.BlockedAdvice+".",
				"the Service "+place+" gives "+serve.ErrBlocked.Error())
		case err != nil && c.mayNotProxy(ctx, endpoint.Service):
			return result(check.Unknown, "Ask for the role sluice-viewer in that Service's namespace.",
				"you are not allowed to look through the Service "+place)
		case err != nil:
			return result(check.Broken, start, err.Error())
		}
		places = append(places, place)
	}
	return result(check.OK, "", "it answers at "+text.Names(places, len(places)))
}

// mayNotProxy reports whether RBAC forbids the caller to proxy to a Service, given as NAMESPACE/NAME:PORT.
func (c *checker) mayNotProxy(ctx context.Context, service string) bool {
	namespace, name, ok := strings.Cut(service, "/")
	if !ok {
		return false
	}
	allowed, err := canI(ctx, c.api, authorizationv1.ResourceAttributes{
		Namespace: namespace, Name: name, Verb: "get", Resource: "services", Subresource: "proxy",
	})
	return err == nil && !allowed
}

func reportChecks(out io.Writer, output *outputFlag, results []check.Result) error {
	sentence, sound := check.Sum(results)
	if output.structured() {
		if err := output.encode(out, map[string]any{"sound": sound, "checks": results}); err != nil {
			return err
		}
	} else {
		check.Print(out, text.Painter(coloured(out)), results)
	}
	if !sound {
		return errors.New(sentence)
	} else if !output.structured() {
		fmt.Fprintf(out, "\n%s\n", sentence)
	}
	return nil
}
