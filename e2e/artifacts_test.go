//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/imageserver"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
	"github.com/sluice-gitops/sluice/internal/testbed/pgserver"
)

// mirror is a world with a registry, which it reaches at host.
type mirror struct {
	*world
	host string
}

func (w *world) startRegistry() mirror {
	w.t.Helper()
	host, err := w.StartRegistry(w.ctx, need.Program(w.t, "docker-registry"))
	w.must(err)
	return mirror{w, host}
}

// useRegistry has the Repository "fleet" mirror to a host.
func (w *world) useRegistry(host string) {
	w.t.Helper()
	w.kubectl("patch", "repository", "fleet", "--type=merge", "-p",
		fmt.Sprintf(`{"spec":{"artifacts":{"url":"oci://%s/fleet","insecure":true}}}`, host))
}

func (m mirror) tag(folder string) name.Tag {
	m.t.Helper()
	tag, err := name.NewTag(m.host + "/fleet/" + folder + ":main")
	m.must(err)
	return tag
}

// awaitTag waits until a folder's artifact has what Git has.
func (m mirror) awaitTag(folder string) {
	m.t.Helper()
	m.must(testbed.Poll(m.ctx, "the tag of "+folder, func() error {
		want, err := m.Deployments.Files("main", folder)
		m.must(err)
		delete(want, ".keep")
		got, _, err := imageserver.Pull(m.ctx, m.tag(folder))
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			err = fmt.Errorf("(-Git +artifact):\n%s", diff)
		}
		return err
	}))
}

// cosign runs the program in the stack's folder. Inside Isolate, it can reach none of Sigstore's services.
func (m mirror) cosign(args ...string) (string, error) {
	cmd := exec.CommandContext(m.ctx, need.Program(m.t, "cosign"), args...)
	cmd.Dir, cmd.Env = m.Dir, append(os.Environ(), "COSIGN_PASSWORD=open sesame", "HOME="+m.Dir)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// liveThrough takes three connected clusters through waves, a rollback, an edit and a removal. poll has one look at its tag.
func (m mirror) liveThrough(poll func(site string)) {
	m.t.Helper()
	refresh := func(site string) {
		m.awaitTag("clusters/" + site)
		poll(site)
	}
	m.startUpgrade(refresh)
	m.runWorkload(0, "v2", true)
	m.failSecondWave(refresh)

	edit := fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: edit, namespace: %s}\n", siteName(0))
	_, err := m.Deployments.Commit("main", "A person's edit", map[string][]byte{"clusters/" + siteName(0) + "/app/edit.yaml": edit})
	m.must(err)
	m.kubectl("annotate", "--overwrite", "repository", "fleet", v1alpha1.ReconcileRequestAnnotation+"=edited")
	refresh(siteName(0))
	m.must(testbed.Poll(m.ctx, "the edit", func() error {
		return m.Client.Get(m.ctx, client.ObjectKey{Namespace: siteName(0), Name: "edit"}, &corev1.ConfigMap{})
	}))

	m.must(m.Client.Delete(m.ctx, testbed.Site(testbed.Namespace, 2)))
	m.kubectl("patch", "packagevariantset", "upf", "--type=merge", "-p", `{"spec":{"rollout":null}}`)
	m.kubectl("wait", "packagevariantset/upf", "--for=jsonpath={.status.counts.deletions}=1", "--timeout=2m")
	commits := m.commits()
	_, err = m.Approve(m.ctx, "hydration/upf-"+siteName(2), "--allow-deletions")
	m.must(err)
	m.awaitCommits(commits + 1)
	refresh(siteName(2))
	m.must(testbed.Poll(m.ctx, "the removed site to be pruned", func() error {
		d := &appsv1.Deployment{}
		err := m.Client.Get(m.ctx, client.ObjectKey{Namespace: siteName(2), Name: "app"}, d)
		if apierrors.IsNotFound(err) || d.DeletionTimestamp != nil {
			return nil
		}
		return fmt.Errorf("it has its Deployment: %w", err)
	}))
}

func TestFluxVerifiesArtifactsThroughARollout(t *testing.T) {
	t.Parallel()
	testbed.Isolate(t, func() {
		run(t, 3, func(w *world) {
			m := w.startRegistry()
			w.useRegistry(m.host)
			w.manager()
			w.must(w.StartFlux(w.ctx))
			w.publishWorkload("{source: Flux}")
			if out, err := m.cosign("generate-key-pair"); err != nil {
				t.Fatal(err, out)
			}
			verify := []string{"verify", "--key=cosign.pub", "--insecure-ignore-tlog", m.tag("clusters/" + siteName(0)).String()}
			poll := func(site string) {
				w.kubectl("annotate", "--overwrite", "ocirepository", site, v1alpha1.ReconcileRequestAnnotation+"="+time.Now().String())
			}

			// The Repository has no key yet.
			w.kubectl("create", "secret", "generic", "trusted", "--from-file="+filepath.Join(w.Dir, "cosign.pub"))
			w.bootstrap("flux", "hydration/upf-"+siteName(0), "--name", siteName(0), "--wait", "--verify-secret", "trusted")
			w.kubectl("wait", "ocirepository/"+siteName(0), "--for=condition=SourceVerified=false", "--timeout=2m")
			if got := w.kubectl("get", "ocirepository", siteName(0), "-o", "jsonpath={.status.artifact}"); got != "" {
				t.Fatalf("Flux has taken an unsigned artifact: %s", got)
			}
			if out, err := m.cosign(verify...); err == nil || !strings.Contains(out, "no signatures found") {
				t.Fatalf("cosign says of an unsigned artifact: %v: %s", err, out)
			}

			w.kubectl("create", "secret", "generic", "cosign",
				"--from-file="+filepath.Join(w.Dir, "cosign.key"), "--from-literal=cosign.password=open sesame")
			w.kubectl("patch", "repository", "fleet", "--type=merge", "-p", `{"spec":{"artifacts":{"signingSecretRef":{"name":"cosign"}}}}`)
			w.must(testbed.Poll(w.ctx, "cosign to verify", func() error {
				if out, err := m.cosign(verify...); err != nil {
					return fmt.Errorf("%w: %s", err, out)
				}
				return nil
			}))
			poll(siteName(0))
			// These two get the public key from the Repository's status.
			for _, site := range []string{siteName(1), siteName(2)} {
				w.bootstrap("flux", "hydration/upf-"+site, "--name", site, "--wait")
				poll(site)
				w.kubectl("wait", "ocirepository/"+site, "--for=condition=SourceVerified", "--timeout=2m")
			}
			m.liveThrough(poll)
		})
	})
}

func TestArgoCDReadsArtifactsThroughARollout(t *testing.T) {
	t.Parallel()
	runWithArgoCD(t, 3, func(w *world) {
		m := w.startRegistry()
		w.useRegistry(m.host)
		w.manager("--health-namespaces", testbed.ArgoCDNamespace)
		w.publishWorkload("{source: ArgoCD, namespace: argocd}")
		for i := range w.Sites {
			w.bootstrap("argocd", "hydration/upf-"+siteName(i), "--name", siteName(i))
		}
		m.liveThrough(w.refreshApplication)
	})
}

// This test is not parallel, since a busy machine could cost the leader its short lease.
func TestOldLeaderTakesNoTagBack(t *testing.T) {
	args := []string{"--store", pgserver.Start(t).URL, "--lease-namespace", testbed.Namespace, "--lease-duration=6s"}
	runTrial(t, 1, args, func(tr *trial) {
		m, folder := tr.startRegistry(), testbed.SiteFolder(0)
		var pause atomic.Pointer[testbed.Process]
		var moves atomic.Int32
		paused := make(chan error, 1)
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: m.host})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/manifests/"):
			case strings.HasSuffix(r.URL.Path, "/main"):
				moves.Add(1)
			default: // All is uploaded, and only the tag is left.
				if old := pause.Swap(nil); old != nil {
					body, _ := io.ReadAll(r.Body)
					r.Body = io.NopCloser(strings.NewReader(string(body)))
					paused <- old.Pause()
				}
			}
			proxy.ServeHTTP(w, r)
		}))
		defer front.Close()
		tr.useRegistry(front.Listener.Addr().String())
		m.awaitTag(folder)

		old := tr.process
		tr.start()
		pause.Store(old)
		tr.upgrade()
		tr.approve()
		tr.must(<-paused)
		tr.must(tr.AwaitReady(tr.ctx, "upf", 1))
		tr.upgrade()
		tr.approve()
		tr.must(tr.AwaitReady(tr.ctx, "upf", 1))
		before, err := remote.Head(m.tag(folder))
		tr.must(err)
		tr.must(old.ResumeToEnd(tr.ctx))
		after, err := remote.Head(m.tag(folder))
		if tr.must(err); after.Digest != before.Digest || moves.Load() != 3 {
			t.Errorf("after %d moves, the tag has gone from %s to %s", moves.Load(), before.Digest, after.Digest)
		}
	})
}
