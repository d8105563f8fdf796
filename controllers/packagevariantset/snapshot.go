package packagevariantset

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// inputSnapshot reads the blueprints and ledgers of a set's sites once in a pass, so that all are held to the
// same moment.
type inputSnapshot struct {
	r   *reconciler
	set *v1alpha1.PackageVariantSet
	// request is the set's annotation that lifts automatic pins.
	request string
	// namespace has its ledgers from the snapshot.
	namespace fanout.Namespace
	sources   map[v1alpha1.Upstream]sourceAnswer
	ledgers   map[string]ledgerAnswer
}

type sourceAnswer struct {
	blueprint string
	err       error
}

type ledgerAnswer struct {
	*ledger.Ledger
	// images is the digest of the images that the Repository has resolved.
	images       string
	plainSecrets bool
	// validation is what status.inputs.validation has to be.
	validation string
	// settings changes with all that a site takes from the Repository, but for its folder.
	settings string
	// repo is nil if there is no such Repository.
	repo *v1alpha1.Repository
	err  error
}

// encryption returns what status.inputs.encryption has to be for a folder.
func (a ledgerAnswer) encryption(folder string) string {
	if a.repo == nil {
		return ""
	}
	return lookup.EncryptionEcho(a.repo, folder)
}

func (r *reconciler) newInputSnapshot(ctx context.Context, set *v1alpha1.PackageVariantSet) (a *inputSnapshot, err error) {
	a = &inputSnapshot{r: r, set: set, request: set.Annotations[v1alpha1.ReconcileRequestAnnotation]}
	a.forget()
	a.namespace, err = r.Namespace(ctx, set.Namespace, func(repo string) *ledger.Ledger { return a.ledger(ctx, repo).Ledger })
	return a, err
}

// forget drops what has been read, which the set's sites may no longer need.
func (a *inputSnapshot) forget() {
	a.sources, a.ledgers = map[v1alpha1.Upstream]sourceAnswer{}, map[string]ledgerAnswer{}
}

// since reads all that an earlier snapshot has, and returns the owners of the folders that may have
// changed. It reports false if anything else has.
func (a *inputSnapshot) since(ctx context.Context, last *inputSnapshot) (owners []lock.Owner, ok bool) {
	for upstream, was := range last.sources {
		if now, err := a.blueprint(ctx, upstream); now != was.blueprint || (err == nil) != (was.err == nil) {
			return nil, false
		}
	}
	for name, was := range last.ledgers {
		now := a.ledger(ctx, name)
		if now.settings != was.settings {
			return nil, false
		} else if now.Ledger != was.Ledger {
			owners = append(owners, ledger.Touched(was.Ledger, now.Ledger)...)
		}
	}
	return owners, a.request == last.request
}

// blueprint returns the digest of an upstream's. It fails while a Repository is about
// to answer: a child written before that would cost an extra status write. Any
// other problem is the child's to report.
func (a *inputSnapshot) blueprint(ctx context.Context, upstream v1alpha1.Upstream) (string, error) {
	source, ok := a.sources[upstream]
	if !ok {
		source.blueprint, source.err = a.r.BlueprintDigest(ctx, a.set.Namespace, upstream)
		a.sources[upstream] = source
	}
	return source.blueprint, source.err
}

// pending fails as blueprint does.
func (a ledgerAnswer) pending() error {
	if problem.IsPending(a.err) {
		return a.err
	}
	return nil
}

func (a *inputSnapshot) ledger(ctx context.Context, name string) ledgerAnswer {
	answer, ok := a.ledgers[name]
	if ok {
		return answer
	}
	repo, err := a.r.Repository(ctx, a.set.Namespace, name)
	answer.err = err
	if err == nil {
		answer.repo = repo
		answer.Ledger, answer.err = a.r.Ledger(ctx, repo)
		answer.plainSecrets = !repo.Spec.RefusesPlainSecrets()
		answer.validation = lookup.ValidationEcho(repo, answer.Ledger)
		answer.settings = fmt.Sprintln(repo.UID, repo.Generation, answer.validation, answer.encryption("."), answer.err == nil)
		if repo.Status.Images != nil {
			answer.images = repo.Status.Images.Digest
		}
	}
	a.ledgers[name] = answer
	return answer
}

var seed = maphash.MakeSeed()

// sum returns the ledgers that were read, and a hash of the inputs that sites share. It
// fails if the store lacks a ledger, since no plan can say then what Git holds.
func (a *inputSnapshot) sum() (ledgers map[string]*ledger.Ledger, shared uint64, err error) {
	ledgers = map[string]*ledger.Ledger{}
	for name, answer := range a.ledgers {
		if errors.Is(answer.err, blob.ErrMissing) {
			return nil, 0, answer.err
		} else if answer.Ledger != nil {
			ledgers[name] = answer.Ledger
			shared += maphash.String(seed, fmt.Sprint(answer.Set(a.set).Digest, answer.images, answer.plainSecrets))
			shared += maphash.String(seed, answer.encryption(".")+answer.validation)
		}
	}
	for _, source := range a.sources {
		shared += maphash.String(seed, source.blueprint)
	}
	return ledgers, shared, nil
}
