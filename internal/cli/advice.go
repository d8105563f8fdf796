package cli

import (
	"errors"
	"net/url"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/sluice-gitops/sluice/internal/cli/advice"
)

// advisedError replaces the message of an error, and keeps its cause.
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
		message += "\nA manager needs the role sluice-manager, with --lease-namespace also sluice-leader, " +
			"and with --leader-pod the right to patch its pod"
	} else if cmd.LocalFlags().Lookup("kubeconfig") != nil {
		if next := clusterOf(cmd).advice(err); next != "" {
			message += "\n" + next
		}
	}
	message = adaptCommands(cmd.Root(), message)
	if message == err.Error() {
		return err
	}
	return advisedError{message, err}
}

// advice returns what to do about an error of the cluster, or "".
func (c *Cluster) advice(err error) string {
	return advice.ForError(err, advice.Call{
		Impersonating: *c.flags.Impersonate != "",
		AllNamespaces: c.allNamespaces,
		Scope:         c.scope(),
		Unreachable:   c.isUnreachable(err),
	})
}

// isUnreachable reports whether err is a failed request to the API server, and not to a Git server.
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
