package repository

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/text"
)

// tagRetry is the longest wait before missing tags are offered again.
const tagRetry = 10 * time.Second

var errTagDropped = errors.New("the server reported no error, but has no such tag")

// missingTags returns the tags of published versions that the server has yet to take.
func (m branch) missingTags(repo *v1alpha1.Repository) map[string]string {
	return m.Promise.Missing(m.Refs.Tags, repo.Status.TaggedCommit)
}

// remoteOf returns what any commit has to know of the Repository.
func (m branch) remoteOf(repo *v1alpha1.Repository) publish.Remote {
	return publish.Remote{Tags: m.Refs.Tags, MissingTags: m.missingTags(repo), Mirrored: repo.Spec.Artifacts != nil}
}

// remoteFor is remoteOf for the push of some changes, whose tags the server may have to take later.
func (m branch) remoteFor(ctx context.Context, repo *v1alpha1.Repository, changes []publish.Change) (publish.Remote, error) {
	remote := m.remoteOf(repo)
	if !slices.ContainsFunc(changes, publish.Change.AddsTag) {
		return remote, nil
	}
	atomic, err := m.Server.Atomic(ctx)
	if err != nil {
		return remote, m.Failed(v1alpha1.PushFailedReason, "push to", err)
	}
	remote.TagsLater = !atomic
	return remote, nil
}

// syncTags pushes the tags that the branch promises. It runs after the drafts
// have had their turn, so a tag that is refused holds none of them.
func (r *reconciler) syncTags(ctx context.Context, repo *v1alpha1.Repository, m branch) error {
	p := m.pushes
	if len(m.missingTags(repo)) > 0 && (p.tagFailure == nil || r.clock.Since(p.tagsEnded) >= spacing(repo)) {
		p.tagFailure = pushTags(ctx, m, m.missingTags(repo))
		p.tagsEnded = r.clock.Now()
	}
	missing := slices.Sorted(maps.Keys(m.missingTags(repo)))
	if len(missing) == 0 {
		p.tagFailure, p.tagRefusals = nil, 0
		if m.Promise.Commit != "" {
			repo.Status.TaggedCommit = m.Promise.Commit
		}
		return nil
	}
	err := problem.Retry(v1alpha1.PushFailedReason, "published, but not tagged yet: %s", text.Names(missing, len(missing)))
	if p.tagFailure != nil {
		err = fmt.Errorf("%w; %v", p.tagFailure, err) //nolint:errorlint // The failure gives the reason.
	}
	return problem.Recheck(tagRetry, err)
}

// pushTags offers all missing tags or, after a refusal, a part of them. Like push, it believes only what it reads back.
func pushTags(ctx context.Context, m branch, missing map[string]string) error {
	part := publish.Part(slices.Sorted(maps.Keys(missing)), m.pushes.tagRefusals)
	maps.DeleteFunc(missing, func(tag, _ string) bool { return !slices.Contains(part, tag) })
	pushErr := m.Server.CreateTags(ctx, missing)
	if _, err := m.PollRefs(ctx); err != nil {
		return err
	}
	switch {
	case !slices.ContainsFunc(part, func(tag string) bool { return m.Refs.Tags[tag] == "" }):
		m.pushes.tagRefusals = 0
		log.FromContext(ctx).Info("tagged", "tags", len(part))
		return nil
	case pushErr == nil:
		pushErr = errTagDropped
	case errors.Is(pushErr, git.ErrRefused):
		m.pushes.tagRefusals++
	}
	return m.Failed(v1alpha1.PushFailedReason, "push tags to", pushErr)
}
