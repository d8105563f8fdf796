package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

// These are the targets for artifacts, at the size burst.
const (
	// maxMirror is how much longer than a plain loop it may take to mirror a fleet.
	maxMirror = 1.5
	// minSaving is how many times less than over Git a fleet must download for one site's change.
	minSaving = 1000
)

// compareArtifacts mirrors a fleet that is in Git, and then changes one site.
func (b *bench) compareArtifacts(ctx context.Context) error {
	program, err := exec.LookPath("docker-registry")
	if err != nil {
		return err
	}
	host, errFirst := b.StartRegistry(ctx, program)
	second, errSecond := b.StartRegistry(ctx, program)
	if err := errors.Join(errFirst, errSecond); err != nil {
		return err
	}
	mirror, err := b.timeMirror(ctx, host)
	if err != nil {
		return err
	}
	progress("mirroring took %.1f s", mirror.Seconds())
	artifacts, err := pullAll(ctx, host, b.Sites)
	if err != nil {
		return err
	}
	if _, err := b.process.AwaitIdle(ctx); err != nil {
		return err
	}
	started := time.Now()
	if err := pushAll(ctx, second, artifacts); err != nil {
		return err
	}
	plain := time.Since(started)

	if _, err := b.changeOneSite(ctx); err != nil {
		return err
	}
	fromRegistry, err := pollAll(ctx, host, artifacts)
	if err != nil {
		return err
	}
	clone, err := b.cloneBytes()
	if err != nil {
		return err
	}
	overGit := clone * int64(b.Sites)
	slower, saving := mirror.Seconds()/plain.Seconds(), float64(overGit)/float64(fromRegistry.polls+fromRegistry.pull)
	fmt.Printf("\nMirroring %d sites took %.1f s, and a plain loop %.1f s: %.2f times as long.\n",
		b.Sites, mirror.Seconds(), plain.Seconds(), slower)
	fmt.Printf("For one site's change, the fleet downloads %d bytes over Git, or %d for each cluster. From the registry it downloads %d "+
		"for one poll of each cluster, and %d for the artifact with its signature: %.0f times less.\n",
		overGit, clone, fromRegistry.polls, fromRegistry.pull, saving)
	if b.Sites == burst && (slower > maxMirror || saving < minSaving) {
		return fmt.Errorf("the targets are at most %g times as long, and at least %d times less", maxMirror, minSaving)
	}
	return nil
}

// timeMirror gives the Repository signed artifacts, and ends when every site is Ready again.
func (b *bench) timeMirror(ctx context.Context, host string) (time.Duration, error) {
	key, err := keys.Cosign()
	if err != nil {
		return 0, err
	}
	meta := metav1.ObjectMeta{Namespace: testbed.Namespace, Name: "fleet"}
	if err := b.Client.Create(ctx, &corev1.Secret{ObjectMeta: meta, Data: key}); err != nil {
		return 0, err
	}
	if err := b.profiler.enter("mirror"); err != nil {
		return 0, err
	}
	b.profiler.start(ctx)
	started, repo := time.Now(), &v1alpha1.Repository{ObjectMeta: meta}
	patch := fmt.Appendf(nil, `{"spec":{"artifacts":{"url":"oci://%s/fleet","insecure":true,"signingSecretRef":{"name":"fleet"}}}}`, host)
	if err := b.Client.Patch(ctx, repo, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return 0, err
	}
	err = testbed.Poll(ctx, "the tags", func() error {
		err := b.Client.Get(ctx, client.ObjectKeyFromObject(repo), repo)
		if s := repo.Status.Artifacts; err == nil && (s == nil || int(s.Sites) != b.Sites || s.Behind > 0) {
			err = errors.New(repo.Status.Ready().Message)
		}
		return err
	})
	if err == nil {
		err = b.awaitPublished(ctx)
	}
	return time.Since(started), errors.Join(err, b.profiler.stop())
}

// cloneBytes returns what one cluster downloads for a commit. Flux makes a new shallow clone each time.
func (b *bench) cloneBytes() (int64, error) {
	b.process.Stop() // Its polls must not count.
	downloaded := b.Deployments.CountDownloads()
	_, err := b.Deployments.Git("clone", "--bare", "--depth=1", "--branch=main", b.Deployments.URL, filepath.Join(b.Dir, "clone"))
	return downloaded.Load(), err
}
