package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	// fleetShape is the shape that is closest to a real fleet.
	fleetShape = "fleet"
	// fleetClusters is the size at which it has targets for time and memory.
	fleetClusters = 2000
	fleetPackages = 12
	fleetWaves    = 4
	// fleetWrites are a Hydration's spec, and its status with the draft, the commit and the health.
	fleetWrites = 4
	// pinWrites are what pinning adds for each set: one Hydration asks for the digest in its status, and the others wait.
	pinWrites = 1
)

// realFleet gives each cluster several packages, of which every third is a chart. Each package has its own
// namespace, image and set, with waves, a health check and pinned images. The caller must close the registry.
func realFleet(ctx context.Context) shape {
	s := shape{
		// The sites that these waves leave form the last.
		rollout:  "rollout: {waves: [{percent: 1}, {percent: 10}, {percent: 30}]}",
		registry: httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0)))),
	}
	host := s.registry.Listener.Addr().String()
	// Only the images of this registry are pinned, so that the manager asks no other.
	checked := fmt.Sprintf("\n        health: {source: Flux, timeout: 1h}\n        images: {include: ['%s/**']}", host)
	for i := range fleetPackages {
		p, original := blueprint{name: "upf", template: injected}, testbed.UPF
		if i%3 == 2 {
			p.name = fmt.Sprint("chart", i)
			p.template = strings.Replace(valued, "{", "{createNamespace: true, namespace: "+p.name+", ", 1)
			original = func(tag string) (map[string][]byte, error) { return chart(ctx, tag) }
		} else if i > 0 {
			p.name = fmt.Sprint("upf", i)
		}
		p.template += checked
		image := host + "/" + p.name + "/upf"
		p.files = func(tag string) (map[string][]byte, error) {
			files, err := original(tag)
			if err != nil {
				return nil, err
			}
			return renamed(files, p.name, image), pushImage(ctx, image+":"+tag)
		}
		s.packages = append(s.packages, p)
	}
	return s
}

// renamed gives a copy of the package upf its own folder, namespace and image.
func renamed(files map[string][]byte, folder, image string) map[string][]byte {
	copied := map[string][]byte{}
	for file, content := range files {
		content = bytes.ReplaceAll(content, []byte("namespace: user-plane"), []byte("namespace: "+folder))
		copied[folder+strings.TrimPrefix(file, "upf")] = bytes.ReplaceAll(content, []byte(testbed.UPFImage), []byte(image))
	}
	return copied
}

func pushImage(ctx context.Context, image string) error {
	tag, err := name.NewTag(image)
	if err != nil {
		return err
	}
	index, err := random.Index(16, 1, 2)
	if err != nil {
		return err
	}
	return remote.WriteIndex(tag, index, remote.WithContext(ctx))
}

// setUpClusters lets the manager use the registry, and gives each cluster a Flux Kustomization for its folder.
func (b *bench) setUpClusters(ctx context.Context) error {
	repo := &v1alpha1.Repository{}
	repo.Namespace, repo.Name = testbed.Namespace, "fleet"
	patch := fmt.Appendf(nil, `{"spec": {"registries": {"plainHTTP": [%q]}}}`, b.fleet.registry.Listener.Addr())
	if err := b.Client.Patch(ctx, repo, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	crds, err := os.ReadFile("bin/kustomize-controller.crds.yaml")
	if err != nil {
		return err
	}
	if err := b.Apply(ctx, testbed.Namespace, crds); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(floorConnections)
	for i := range b.Sites {
		k := kustomization(testbed.Site("", i).Name)
		k.Object["spec"] = map[string]any{
			"interval": "10m", "prune": true, "wait": true, "path": testbed.SiteFolder(i),
			"sourceRef": map[string]any{"kind": "GitRepository", "name": "fleet"},
		}
		group.Go(func() error { return b.Client.Create(ctx, k) })
	}
	return group.Wait()
}

func kustomization(cluster string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1",
		"kind":       "Kustomization",
		"metadata":   map[string]any{"namespace": testbed.Namespace, "name": cluster},
	}}
}

// reportHealthy writes the status with which Flux says that a cluster has applied a commit and is healthy.
func reportHealthy(ctx context.Context, c client.Client, cluster, commit string) error {
	status := fmt.Appendf(nil, `{"status": {"observedGeneration": 1, "lastAppliedRevision": %[1]q, "lastAttemptedRevision": %[1]q,
		"conditions": [{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded", "message": "Applied revision: %[1]s",
		"observedGeneration": 1, "lastTransitionTime": %[2]q}]}}`, "main@sha1:"+commit, time.Now().UTC().Format(time.RFC3339))
	return c.Status().Patch(ctx, kustomization(cluster), client.RawPatch(types.MergePatchType, status))
}

// folder is that of one package in one cluster.
type folder struct{ cluster, name string }

// playClusters reports each cluster healthy after a push has changed one of its folders, until done is
// closed. Like Flux, it skips to the newest commit when it is behind. It returns the number of reports.
func (b *bench) playClusters(ctx context.Context, done <-chan struct{}) (reports int, _ error) {
	// published counts, for each set, the folders that this rollout has changed.
	published, counted := map[string]int32{}, map[folder]bool{}
	for {
		select {
		case <-done:
			return reports, nil
		case <-b.pushEnded:
		}
		commit, changed, err := b.changedFolders()
		if err != nil {
			return reports, err
		}
		behind := map[string]bool{}
		for f := range changed {
			behind[f.cluster] = true
			if !counted[f] {
				counted[f] = true
				published[f.name]++
			}
		}
		// A real cluster needs longer to sync than the manager needs to note the push. An earlier report would
		// let the manager write the commit and the health at once, where the floor counts two writes.
		err = b.awaitSets(ctx, "the sets to count the push", func(set string, s *v1alpha1.PackageVariantSetStatus) bool {
			return s.Counts.Published >= published[set]
		})
		if err != nil {
			return reports, err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(floorConnections)
		for cluster := range behind {
			group.Go(func() error { return reportHealthy(ctx, b.Client, cluster, commit) })
		}
		if err := group.Wait(); err != nil {
			return reports, err
		}
		b.synced = commit
		reports += len(behind)
	}
}

// changedFolders returns the newest commit, and the folders that have changed since the clusters last looked.
// It runs on the clock, so it reads only the trees that differ.
func (b *bench) changedFolders() (commit string, changed map[folder]bool, err error) {
	if commit, err = b.Deployments.Git("rev-parse", "main"); err != nil {
		return "", nil, err
	}
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	files, err := b.Deployments.Git("diff-tree", "-r", "--name-only", cmp.Or(b.synced, emptyTree), commit, "--", "clusters")
	changed = map[folder]bool{}
	for file := range strings.FieldsSeq(files) {
		// A package's file is at clusters/REGION/CLUSTER/PACKAGE/FILE.
		if parts := strings.Split(file, "/"); len(parts) >= 5 {
			changed[folder{cluster: parts[2], name: parts[3]}] = true
		}
	}
	return commit, changed, err
}
