package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/bootstrap"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

const bootstrapSources = `

With --url and --path, no cluster is needed. A Hydration of the management cluster
gives the URL, the branch and its site's folder. A Repository gives the first two,
and --path then starts from its directory. No Secret is read.

If the Repository has artifacts, the cluster reads its site from the registry,
and Flux verifies it with the Repository's public key. Git's address in --url
has it read Git instead, at an interval that suits the number of sites.`

func newBootstrapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bootstrap",
		Short: "Print the objects that point a cluster at its folder",
	}
	cmd.AddCommand(newFluxCommand(), newArgoCDCommand())
	return cmd
}

func newFluxCommand() *cobra.Command {
	var flux bootstrap.Flux
	cmd := newSyncCommand("flux", "a source and a Kustomization", "flux-system", &flux)
	flags := cmd.Flags()
	flags.StringVar(&flux.Secret, "secret", "", "the `NAME` of the cluster's Secret with its credentials for Git or the registry")
	flags.StringVar(&flux.CertSecret, "cert-secret", "", "the `NAME` of the cluster's Secret with the registry's ca.crt")
	flags.BoolVar(&flux.GitHubApp, "github-app", false, "the Secret of --secret holds a GitHub App")
	flags.StringVar(&flux.DecryptionSecret, "decryption-secret", "",
		"the `NAME` of the cluster's Secret with the keys that decrypt SOPS files")
	flags.StringVar(&flux.VerifySecret, "verify-secret", "",
		"the `NAME` of the cluster's Secret with the public keys that may sign commits or artifacts")
	flags.BoolVar(&flux.Wait, "wait", false, "report readiness only once the applied objects are ready, as a health check needs")
	return cmd
}

func newArgoCDCommand() *cobra.Command {
	var argo bootstrap.ArgoCD
	cmd := newSyncCommand("argocd", "an Application", "argocd", &argo)
	flags := cmd.Flags()
	flags.StringSliceVar(&argo.Keys, "verify-key", nil,
		"the `ID` of a PGP key that may sign commits, which adds an AppProject; can be repeated")
	flags.BoolVar(&argo.SourceIntegrity, "source-integrity", false,
		"write the keys as sourceIntegrity, which replaces signatureKeys from Argo CD 3.5 on")
	flags.BoolVar(&argo.NotificationsPatch, "notifications-patch", false,
		"print only the patch for argocd-notifications-cm that --health-url needs")
	return cmd
}

// syncTool is Flux or Argo CD.
type syncTool interface {
	Objects(s bootstrap.Sync) ([]byte, error)
	// Notes gets an empty spec if the command names no Repository.
	Notes(s bootstrap.Sync, repo *v1alpha1.RepositorySpec) []string
}

func newSyncCommand(name, prints, namespace string, tool syncTool) *cobra.Command {
	var (
		cluster Cluster
		given   bootstrap.Sync
	)
	cmd := &cobra.Command{
		Use:   name + " [hydration/NAME | repository/NAME]",
		Short: "Print " + prints + " for a site's folder",
		Long:  "Print " + prints + " for a site's folder." + bootstrapSources,
		Example: fmt.Sprintf(`  sluice bootstrap %[1]s --url https://git.example.com/fleet.git --path clusters/lab
  sluice bootstrap %[1]s hydration/upf-lab | kubectl --context lab apply -f -
  sluice bootstrap %[1]s repository/fleet --path clusters/lab`, name),
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && cmd.Flags().Changed("namespace") {
				return errors.New("--namespace says where a Hydration or Repository is; the printed objects take --sync-namespace")
			}
			s, repo, err := cluster.completeSync(cmd.Context(), given, args)
			if err != nil {
				return err
			}
			if s.FromRegistry() && given.Sites != 0 {
				return errors.New("--sites sets the interval for Git, and this cluster reads a registry")
			}
			objects, err := tool.Objects(s)
			if err != nil {
				return err
			}
			if s.FromRegistry() && given.Path != "" {
				fmt.Fprintln(cmd.ErrOrStderr(), "Only a site's own folder has an artifact, and not one above it or inside it.")
			}
			for _, note := range tool.Notes(s, &repo.Spec) {
				fmt.Fprintln(cmd.ErrOrStderr(), note)
			}
			_, err = cmd.OutOrStdout().Write(objects)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.URL, "url", "", "the `URL` of the deployment repository or of its artifacts, as the cluster reaches it")
	flags.BoolVar(&given.Artifact.Insecure, "insecure", false, "read an oci:// URL over plain HTTP (default: as the Repository does)")
	flags.IntVar(&given.Sites, "sites", 0, "the `NUMBER` of clusters that read the Git repository (default: the Repository's sites)")
	flags.StringVar(&given.Branch, "branch", "", "its `BRANCH` (default: the Repository's, or main)")
	flags.StringVar(&given.Path, "path", "", "the `FOLDER` that the cluster syncs, or . for all")
	flags.StringVar(&given.Name, "name", "sluice", "the `NAME` of the printed objects")
	flags.StringVar(&given.Namespace, "sync-namespace", namespace, "the `NAMESPACE` of the printed objects")
	flags.StringVar(&given.Health.URL, "health-url", "",
		"the `URL` at which the cluster reaches the manager's health webhook, to report there")
	flags.StringVar(&given.Health.Site, "health-name", "",
		"the `NAMESPACE/NAME` of the health check to report to (default: the Hydration's)")
	cluster.addNamespacedFlags(flags)
	return cmd
}

// completeSync fills in what the flags leave out, from the object in args, if any.
func (c *Cluster) completeSync(ctx context.Context, s bootstrap.Sync, args []string) (bootstrap.Sync, *v1alpha1.Repository, error) {
	repo := &v1alpha1.Repository{}
	var h *v1alpha1.Hydration
	var err error
	if len(args) > 0 {
		if repo, h, err = c.deploymentOf(ctx, args[0]); err != nil {
			return s, nil, err
		}
	}
	if h != nil {
		s.Path = cmp.Or(s.Path, h.Spec.Downstream.SiteFolder())
		if check := h.Spec.Health; s.Health.URL != "" && check != nil && check.Source == v1alpha1.HealthFromWebhook {
			s.Health.Site = cmp.Or(s.Health.Site, h.Namespace+"/"+check.Name)
		}
	}
	if s, err = withSource(s, repo); err != nil {
		return s, nil, err
	}
	switch {
	case s.URL == "":
		return s, nil, errors.New("give --url and --path, or name a hydration/NAME or repository/NAME")
	case s.Path == "":
		return s, nil, errors.New("give the cluster's folder with --path, or --path . if it is to get every package of the repository")
	}
	s.Artifact.Site, _ = bootstrap.Folder("", s.Path) // The next line reports the same.
	s.Path, err = bootstrap.Folder(ledger.Directory(repo.Spec.Git), s.Path)
	return s, repo, err
}

// withSource fills in where the cluster reads from. repo is empty if the command names none.
func withSource(s bootstrap.Sync, repo *v1alpha1.Repository) (bootstrap.Sync, error) {
	artifacts := cmp.Or(repo.Spec.Artifacts, &v1alpha1.Artifacts{})
	s.Artifact.Insecure = s.Artifact.Insecure || s.URL == "" && artifacts.Insecure
	s.URL = cmp.Or(s.URL, artifacts.URL, repo.Spec.Git.URL)
	s.Branch = cmp.Or(s.Branch, repo.Spec.Git.Branch, "main")
	s.Sites = cmp.Or(s.Sites, int(cmp.Or(repo.Status.Ledger, &v1alpha1.LedgerStatus{}).Sites))
	if !s.FromRegistry() || artifacts.SigningSecretRef == nil {
		return s, nil
	}
	s.Artifact.PublicKey = cmp.Or(repo.Status.Artifacts, &v1alpha1.ArtifactsStatus{}).PublicKey
	if s.Artifact.PublicKey == "" || repo.Status.ObservedGeneration != repo.Generation {
		return s, fmt.Errorf("the Repository %q signs its artifacts, but its status has no public key for that yet: %s",
			repo.Name, text.Line(repo.Status.Ready().Message, maxMessage))
	}
	return s, nil
}

// deploymentOf returns the Repository that arg names, or a Hydration and its Repository.
func (c *Cluster) deploymentOf(ctx context.Context, arg string) (*v1alpha1.Repository, *v1alpha1.Hydration, error) {
	if parsed, err := subject.ParseAny(arg); err != nil || parsed.Kind == v1alpha1.PackageVariantSetKind {
		return nil, nil, errors.New("the argument must be hydration/NAME or repository/NAME")
	}
	s, err := c.openAny(arg)
	if err != nil {
		return nil, nil, err
	}
	o, err := s.get(ctx)
	h, _ := o.(*v1alpha1.Hydration)
	if h != nil && err == nil {
		if h.Spec.AsBlueprint != nil {
			return nil, nil, fmt.Errorf("the Hydration %q publishes a blueprint, which no cluster can apply", h.Name)
		}
		o, err = s.other(v1alpha1.RepositoryKind, h.Spec.Downstream.Repo).get(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	repo, _ := o.(*v1alpha1.Repository)
	if !repo.Spec.Deployment {
		return nil, nil, fmt.Errorf("the Repository %q lacks spec.deployment: true, so it holds no site", repo.Name)
	}
	return repo, h, nil
}
