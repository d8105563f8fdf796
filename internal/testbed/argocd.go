package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// ArgoCDNamespace holds Argo CD's settings and its Applications.
const ArgoCDNamespace = "argocd"

// argoCDSettings is what an installation of Argo CD and the first start of its API server leave.
const argoCDSettings = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-notifications-cm, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-notifications-secret, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// StartArgoCD installs Argo CD's CRDs, and runs Redis, the repo server, the application controller and the
// notifications controller from those two programs. The cluster that Argo CD takes for its own is the stack's.
// It listens on every address, so the test must be inside Isolate.
func (s *Stack) StartArgoCD(ctx context.Context, argocd, redisServer string) error {
	if os.Getenv(isolatedTest) == "" {
		return errors.New("start Argo CD inside testbed.Isolate, since it listens on every address")
	}
	if err := s.ApplyFile(ctx, "bin/argocd.crds.yaml"); err != nil {
		return err
	}
	if err := s.Apply(ctx, ArgoCDNamespace, []byte(argoCDSettings)); err != nil {
		return err
	}
	// The network namespace is the test's own, so any port below FreeAddress's is free.
	const redis, repoServer = "127.0.0.1:6379", "127.0.0.1:8081"
	if _, err := s.Start("", redisServer, "--bind", "127.0.0.1", "--port", "6379", "--save", "", "--dir", s.Dir); err != nil {
		return err
	}
	if err := AwaitListener(ctx, "Redis", redis); err != nil {
		return err
	}
	err := s.startArgoCDComponent(argocd, "argocd-repo-server", "--redis="+redis,
		"--address=127.0.0.1", "--port=8081", "--metrics-address=127.0.0.1", "--metrics-port=8091")
	if err != nil {
		return err
	}
	if err := AwaitListener(ctx, "Argo CD's repo server", repoServer); err != nil {
		return err
	}
	kubeconfig, namespace := "--kubeconfig="+s.AdminKubeconfig, "--namespace="+ArgoCDNamespace
	// The commit server is only for Argo CD's own hydrator, which is off.
	err = s.startArgoCDComponent(argocd, "argocd-application-controller", kubeconfig, namespace,
		"--redis="+redis, "--repo-server="+repoServer, "--commit-server="+repoServer, "--metrics-port=8092")
	if err != nil {
		return err
	}
	return s.startArgoCDComponent(argocd, "argocd-notifications", kubeconfig, namespace,
		"--argocd-repo-server="+repoServer, "--metrics-port=8093")
}

func (s *Stack) startArgoCDComponent(argocd, name string, args ...string) error {
	env := []string{
		"ARGOCD_BINARY_NAME=" + name,
		"ARGOCD_FAKE_IN_CLUSTER=true",
		"KUBECONFIG=" + s.AdminKubeconfig,
		// Verifying signatures takes scripts that only Argo CD's image has.
		"ARGOCD_GPG_ENABLED=false",
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(s.Dir, "askpass.sock"),
		// The pause after each sync wave is for controllers that the test's cluster does not run.
		"ARGOCD_SYNC_WAVE_DELAY=0",
		"HOME=" + s.Dir,
		"TMPDIR=" + s.Dir,
	}
	log := filepath.Join(s.Dir, name+".log")
	p, err := startProcess(log, env, s.cancel, argocd, append(args, "--logformat=text", "--loglevel=warn")...)
	if err != nil {
		return err
	}
	s.processes = append(s.processes, p)
	return nil
}

// AwaitListener waits until a program accepts connections.
func AwaitListener(ctx context.Context, program, address string) error {
	return Poll(ctx, fmt.Sprintf("%s to listen on %s", program, address), func() error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
