package cli

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// advisedError is an error in other words.
type advisedError struct {
	message string
	cause   error
}

func (e advisedError) Error() string { return e.message }
func (e advisedError) Unwrap() error { return e.cause }

// advise adds what to do next to the errors that any command can meet.
func advise(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if cmd.Name() == "manager" && apierrors.IsForbidden(err) {
		message += "\nA manager needs the role sluice-manager, with --lease-namespace also sluice-leader, and with --leader-pod the right to patch its pod"
	} else if cmd.LocalFlags().Lookup("kubeconfig") != nil {
		if advice := clusterOf(cmd).advice(err); advice != "" {
			message += "\n" + advice
		}
	}
	if message = respell(cmd.Root(), message); message == err.Error() {
		return err
	}
	return advisedError{message, err}
}

// advice returns "" for an error that is not the cluster's, or that has its own.
func (c *Cluster) advice(err error) string {
	switch message := err.Error(); {
	case errors.Is(err, context.Canceled):
	case meta.IsNoMatchError(err) && strings.Contains(message, v1alpha1.GroupVersion.Group) && !strings.Contains(message, "config/crd"):
		return "This cluster lacks Sluice's CRDs: install them with `kubectl apply --server-side -k config/crd`, or choose another with --context"
	case apierrors.IsUnauthorized(err):
		return "The cluster refuses the kubeconfig's credentials: log in again, or choose another --context"
	case apierrors.IsForbidden(err) && *c.flags.Impersonate != "":
		return "--as takes the verb impersonate, and then has only the rights of that user and of each --as-group: " +
			"`kubectl auth can-i --list" + c.scope() + "` shows them. The role sluice-viewer allows reading, and sluice-approver approving"
	case apierrors.IsForbidden(err) && c.allNamespaces:
		return "-A takes that right in every namespace: choose one with -n, or ask for a ClusterRoleBinding to sluice-viewer"
	case apierrors.IsForbidden(err) && !strings.Contains(message, "sluice-approver"):
		return "Check -n and --context, or ask an administrator for that right: the role sluice-viewer allows reading Sluice's objects, and sluice-approver approving"
	case c.isUnreachable(err):
		return "The cluster does not answer: check that it runs and can be reached from here, or choose another with --context"
	}
	return ""
}

// isUnreachable tells the API server's silence from that of a Git server.
func (c *Cluster) isUnreachable(err error) bool {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return false
	}
	cfg, err := c.Config()
	if err != nil {
		return false
	}
	server, _, err := rest.DefaultServerUrlFor(cfg)
	asked, parseErr := url.Parse(failed.URL)
	return err == nil && parseErr == nil && asked.Host == server.Host
}
