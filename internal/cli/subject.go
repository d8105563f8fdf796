package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxMessage = 2048

// prefixes are what stands before /NAME for each kind.
var prefixes = map[string]string{
	v1alpha1.PackageVariantSetKind: "set",
	v1alpha1.HydrationKind:         "hydration",
	v1alpha1.RepositoryKind:        "repository",
}

// parseKind reads any spelling that kubectl takes, and returns "" for others.
func parseKind(spelling string) string {
	switch strings.TrimSuffix(strings.ToLower(spelling), "."+v1alpha1.GroupVersion.Group) {
	case "set", "sets", "pvs", "packagevariantset", "packagevariantsets":
		return v1alpha1.PackageVariantSetKind
	case "hyd", "hydration", "hydrations":
		return v1alpha1.HydrationKind
	case "repo", "repos", "srepo", "repository", "repositories":
		return v1alpha1.RepositoryKind
	}
	return ""
}

// parseAny reads set/NAME, hydration/NAME or repository/NAME.
func parseAny(arg string) (v1alpha1.Subject, error) {
	kind, name, _ := strings.Cut(arg, "/")
	if kind = parseKind(kind); kind == "" || name == "" {
		return v1alpha1.Subject{}, fmt.Errorf("%q is not of the form set/NAME, hydration/NAME or repository/NAME", arg)
	}
	return v1alpha1.Subject{Kind: kind, Name: name}, nil
}

// parseSubject reads set/NAME or hydration/NAME.
func parseSubject(arg string) (v1alpha1.Subject, error) {
	if parsed, err := parseAny(arg); err == nil && parsed.Kind != v1alpha1.RepositoryKind {
		return parsed, nil
	}
	return v1alpha1.Subject{}, fmt.Errorf("%q is not of the form set/NAME or hydration/NAME", arg)
}

// subject is a set or a Hydration in a cluster, or a Repository if openAny found it.
type subject struct {
	v1alpha1.Subject
	api       client.Client
	namespace string
	// scope is the flags that lead another command to the same place, as the same user.
	scope string
	// open is nil until openApprovals has listed them.
	open []v1alpha1.Approval
}

// open finds the subject that arg names. Only a set takes a selector.
func (c *Cluster) open(arg string, selector *v1alpha1.LabelSelector) (*subject, error) {
	parsed, err := parseSubject(arg)
	if err != nil {
		return nil, err
	}
	if s := (&subject{Subject: parsed}); selector != nil && !s.isSet() {
		return nil, fmt.Errorf("--selector picks sites of a set, and %s is one site", s)
	}
	return c.openAny(arg)
}

// openAny is open for a command that takes a Repository too.
func (c *Cluster) openAny(arg string) (*subject, error) {
	parsed, err := parseAny(arg)
	if err != nil {
		return nil, err
	}
	s := &subject{Subject: parsed, scope: c.scope()}
	if c.allNamespaces {
		return nil, fmt.Errorf("%s is in one namespace: give that with -n in place of -A, or leave the name out", s)
	}
	s.api, s.namespace, err = c.connect()
	return s, err
}

func (s *subject) isSet() bool { return s.Kind == v1alpha1.PackageVariantSetKind }

func (s *subject) String() string { return spellSubject(s.Kind, s.Name) }

func spellSubject(kind, name string) string { return prefixes[kind] + "/" + text.Line(name, 253) }

// other returns another subject of the same namespace.
func (s *subject) other(kind, name string) *subject {
	return &subject{Subject: v1alpha1.Subject{Kind: kind, Name: name}, api: s.api, namespace: s.namespace, scope: s.scope}
}

// command spells a command on s for the user to copy.
func (s *subject) command(verb string, flags ...string) string {
	return "`" + strings.Join(append([]string{program(), verb, s.String() + s.scope}, flags...), " ") + "`"
}

// get returns a *PackageVariantSet, a *Hydration or a *Repository.
func (s *subject) get(ctx context.Context) (conditions.Object, error) {
	var o conditions.Object = &v1alpha1.Hydration{}
	if s.isSet() {
		o = &v1alpha1.PackageVariantSet{}
	} else if s.Kind == v1alpha1.RepositoryKind {
		o = &v1alpha1.Repository{}
	}
	err := s.api.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.Name}, o)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("there is no %s %q in namespace %s: `sluice status%s` shows what there is, and -n chooses another namespace",
			s.Kind, s.Name, s.namespace, s.scope)
	}
	return o, err
}

// openApprovals returns those of s that can still take effect, as they were at the first call.
func (s *subject) openApprovals(ctx context.Context) ([]v1alpha1.Approval, error) {
	if s.open != nil {
		return s.open, nil
	}
	var list v1alpha1.ApprovalList
	if err := s.api.List(ctx, &list, client.InNamespace(s.namespace)); err != nil {
		return nil, fmt.Errorf("list the Approvals: %w", err)
	}
	s.open = []v1alpha1.Approval{}
	for _, a := range list.Items {
		if a.Spec.Subject == s.Subject && gate.Open(&a) {
			s.open = append(s.open, a)
		}
	}
	return s.open, nil
}

// patch changes o, and leaves the server's version in it.
func (s *subject) patch(ctx context.Context, o client.Object, patch client.Patch) error {
	err := s.api.Patch(ctx, o, patch, client.FieldOwner("sluice-cli"))
	if apierrors.IsForbidden(err) {
		who := "which the role sluice-editor grants"
		if _, ok := o.(*v1alpha1.Repository); ok {
			who = "which is for administrators"
		}
		return fmt.Errorf("this takes the verb patch on %s, %s: %w", s, who, err)
	}
	return err
}

// edit sends what change does to the subject as a merge patch. It starts over if
// the subject changes meanwhile, so that nobody's pin is replaced unseen.
func (s *subject) edit(ctx context.Context, change func(conditions.Object, []v1alpha1.Hydration) error) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 20, Duration: 50 * time.Millisecond, Jitter: 1}, func() error {
		o, err := s.get(ctx)
		if err != nil {
			return err
		}
		sites, err := s.sites(ctx, o)
		if err != nil {
			return err
		}
		if s.isSet() {
			// A fleet takes longer to list than a busy set's status stays the same.
			if o, err = s.get(ctx); err != nil {
				return err
			}
		}
		before, _ := o.DeepCopyObject().(client.Object)
		if err := change(o, sites); err != nil {
			return err
		}
		return s.patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// editSpec is edit for a subject that is a Hydration.
func (s *subject) editSpec(ctx context.Context, change func(*v1alpha1.Hydration) error) error {
	return s.edit(ctx, func(o conditions.Object, _ []v1alpha1.Hydration) error {
		h, _ := o.(*v1alpha1.Hydration)
		return change(h)
	})
}
