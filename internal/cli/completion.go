package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
)

// completionTimeout bounds each request, since the user's shell waits for it.
const completionTimeout = "5s"

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion (bash | zsh | fish | powershell)",
		Short: "Print the script that completes commands and names in a shell",
		Long: `Print a script that completes commands, flags, contexts, namespaces and the
names of objects. The one for bash needs the package bash-completion.

As a plugin of kubectl, Sluice needs no script: put a link to this program on the
PATH, named ` + completerName + `.`,
		Example: `  # In ~/.bashrc, or with zsh in ~/.zshrc.
  source <(sluice completion bash)

  # Once, for fish.
  sluice completion fish > ~/.config/fish/completions/sluice.fish`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			}
			return root.GenPowerShellCompletionWithDesc(out)
		},
	}
}

// addCompletion derives completions from cmd's usage line and the names of its flags. It keeps those that cmd has already.
func addCompletion(cmd *cobra.Command) {
	switch {
	case cmd.ValidArgsFunction != nil, cmd.ValidArgs != nil:
	case len(subjectKinds(cmd)) > 0:
		cmd.ValidArgsFunction = completeSubject
	case !strings.Contains(cmd.Use, "DIR") && !strings.Contains(cmd.Use, "FILE"):
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	if cmd.Flags().Lookup("kubeconfig") == nil && cmd.PersistentFlags().Lookup("kubeconfig") == nil {
		return
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"context":   completeContext,
		"site":      completeSite,
		"namespace": completeName(corev1.SchemeGroupVersion.WithKind("Namespace")),
		"repo":      completeName(v1alpha1.GroupVersion.WithKind(v1alpha1.RepositoryKind)),
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails if cmd lacks the flag, or completes it already.
	}
}

// completeFlag offers a flag's fixed values.
func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func completeSubject(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kinds := subjectKinds(cmd)
	spelling, name, slashed := strings.Cut(typed, "/")
	switch {
	case len(args) == 0 && !slashed:
		for i, kind := range kinds {
			kinds[i] = subject.Prefixes[kind] + "/"
		}
		return startingWith(typed, kinds), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	case len(args) == 0 && slices.Contains(kinds, subject.ParseKind(spelling)):
		names, directive := completeName(v1alpha1.GroupVersion.WithKind(subject.ParseKind(spelling)))(cmd, nil, name)
		for i := range names {
			names[i] = spelling + "/" + names[i]
		}
		return names, directive
	case len(args) == 1 && slices.Contains(kinds, subject.ParseKind(args[0])):
		return completeName(v1alpha1.GroupVersion.WithKind(subject.ParseKind(args[0])))(cmd, nil, typed)
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func completeName(kind schema.GroupVersionKind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, listNames(cmd, kind)), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeSite offers the sites of the set in args, or else of all sets.
func completeSite(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var filter client.ListOption = client.HasLabels{v1alpha1.SetLabel}
	if set, err := subject.Parse(strings.Join(args, "/")); err == nil && set.Kind == v1alpha1.PackageVariantSetKind {
		filter = client.MatchingLabels{v1alpha1.SetLabel: fanout.SetLabel(set.Name)}
	}
	var names []string
	for _, o := range listMetadata(cmd, v1alpha1.GroupVersion.WithKind(v1alpha1.HydrationKind), filter) {
		name := (&v1alpha1.Hydration{ObjectMeta: o.ObjectMeta}).SiteName()
		if !strings.HasPrefix(name, typed) {
			name = o.Name
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(startingWith(typed, names)))), cobra.ShellCompDirectiveNoFileComp
}

func listNames(cmd *cobra.Command, kind schema.GroupVersionKind) (names []string) {
	for _, o := range listMetadata(cmd, kind) {
		names = append(names, o.Name)
	}
	return names
}

// listMetadata returns nothing if the cluster cannot be read, because a completion cannot show an error.
func listMetadata(cmd *cobra.Command, kind schema.GroupVersionKind, filter ...client.ListOption) []metav1.PartialObjectMetadata {
	cluster := clusterOf(cmd)
	cluster.defaultTimeout(completionTimeout)
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	api, namespace, err := cluster.connect()
	if err != nil {
		return nil
	}
	if err := api.List(cmd.Context(), &list, append(filter, client.InNamespace(namespace))...); err != nil {
		return nil
	}
	return list.Items
}

func completeContext(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := clusterOf(cmd).flags.ToRawKubeConfigLoader().RawConfig() // One that cannot be read has no contexts.
	return startingWith(typed, slices.Sorted(maps.Keys(config.Contexts))), cobra.ShellCompDirectiveNoFileComp
}

func startingWith(prefix string, words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, prefix) })
}
