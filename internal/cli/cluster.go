package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Cluster finds the management cluster as kubectl does.
type Cluster struct {
	kubeconfig    string
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
	// These are no overrides, since client-go ignores those for a pod's service account.
	asUser, requestTimeout string
	asGroups               []string
}

// AddFlags adds those of kubectl's global flags that say where to go, and as whom.
func (c *Cluster) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "kubeconfig context")
	flags.StringVar(&c.asUser, "as", "", "the `USER` or service account to impersonate")
	flags.StringArrayVar(&c.asGroups, "as-group", nil, "a `GROUP` to impersonate, with --as; can be repeated")
	flags.StringVar(&c.requestTimeout, "request-timeout", "", "give up on a single request after this `DURATION`, such as 10s; 0 sets no limit")
}

// addNamespacedFlags adds the flags of a command that works in one namespace.
func (c *Cluster) addNamespacedFlags(flags *pflag.FlagSet) {
	c.AddFlags(flags)
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "namespace (default: the context's)")
}

// addListFlags adds the flags of a command that can look at all namespaces.
func (c *Cluster) addListFlags(flags *pflag.FlagSet) {
	c.addNamespacedFlags(flags)
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look at all namespaces")
}

// clusterOf returns the Cluster that cmd's flags describe, for code that serves
// every command.
func clusterOf(cmd *cobra.Command) *Cluster {
	c, flags := &Cluster{}, cmd.Flags()
	// A flag that cmd lacks keeps its default.
	c.kubeconfig, _ = flags.GetString("kubeconfig")
	c.overrides.CurrentContext, _ = flags.GetString("context")
	c.overrides.Context.Namespace, _ = flags.GetString("namespace")
	c.allNamespaces, _ = flags.GetBool("all-namespaces")
	c.asUser, _ = flags.GetString("as")
	c.asGroups, _ = flags.GetStringArray("as-group")
	c.requestTimeout, _ = flags.GetString("request-timeout")
	return c
}

func (c *Cluster) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

// Config returns the way to the API server.
func (c *Cluster) Config() (*rest.Config, error) {
	cfg, err := c.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w\n`kubectl config get-contexts` shows what it offers: choose with --kubeconfig and --context", err)
	}
	cfg.Impersonate.UserName = cmp.Or(c.asUser, cfg.Impersonate.UserName)
	if len(c.asGroups) > 0 {
		if cfg.Impersonate.Groups = c.asGroups; cfg.Impersonate.UserName == "" {
			return nil, errors.New("--as-group gives groups to an impersonated user: add --as")
		}
	}
	if cfg.Timeout, err = clientcmd.ParseTimeout(cmp.Or(c.requestTimeout, "0")); err != nil || cfg.Timeout < 0 {
		return nil, fmt.Errorf("--request-timeout %q is not a duration such as 10s, a number of seconds, or 0", c.requestTimeout)
	}
	return cfg, nil
}

// connect returns a client and the namespace to work in, which is "" for all.
func (c *Cluster) connect() (client.Client, string, error) { return c.connectWithWatch() }

func (c *Cluster) connectWithWatch() (client.WithWatch, string, error) {
	cfg, err := c.Config()
	if err != nil {
		return nil, "", err
	}
	namespace, _, err := c.loader().Namespace()
	if c.allNamespaces {
		namespace = ""
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(err, v1alpha1.AddToScheme(scheme),
		authenticationv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, "", err
	}
	cfg.QPS, cfg.WarningHandler = -1, rest.NoWarnings{}
	api, err := client.NewWithWatch(cfg, client.Options{Scheme: scheme})
	return api, namespace, err
}

// scope returns the flags that were given for the place and the user, each after a space.
func (c *Cluster) scope() string {
	var b strings.Builder
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(&b, " %s %s", flag, shellWord(text.Line(value, 512)))
			}
		}
	}
	add("--kubeconfig", c.kubeconfig)
	add("--context", c.overrides.CurrentContext)
	add("--as", c.asUser)
	add("--as-group", c.asGroups...)
	add("-n", c.overrides.Context.Namespace)
	return b.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes what a shell would split or expand, such as the group Network Ops.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// describeNamespace names a namespace that connect has returned.
func describeNamespace(namespace string) string {
	if namespace == "" {
		return "any namespace"
	}
	return "namespace " + text.Line(namespace, 253)
}

// table returns one whose first column is the namespace, which only -A shows.
func (c *Cluster) table() *text.Table {
	if c.allNamespaces {
		return &text.Table{}
	}
	return &text.Table{Skip: 1}
}
