package testbed

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// startTimeout allows for a machine that is compiling at the same time.
const startTimeout = 2 * time.Minute

// Cluster is a real etcd and kube-apiserver with RBAC, Sluice's CRDs and its
// admission policies. It runs no controller, not even the garbage collector.
type Cluster struct {
	// Config logs in as an administrator, with no client rate limit.
	Config *rest.Config
	// Client is an uncached client of that administrator.
	Client client.Client

	env *envtest.Environment
	// checkout is the folder whose manifests the cluster applies.
	checkout string
	// dir holds the data and certificates, which outlast a restart.
	dir string
	// signing guards envtest's certificate authority.
	signing sync.Mutex
}

// StartCluster starts a cluster from the programs in KUBEBUILDER_ASSETS, or in
// bin/ when that is unset. The caller must stop it.
func StartCluster() (*Cluster, error) {
	if errRoot != nil {
		return nil, errRoot
	}
	return startCluster(root)
}

func startCluster(checkout string) (*Cluster, error) {
	if short := flag.Lookup("test.short"); short != nil && short.Value.String() == "true" {
		return nil, errors.New("-short allows no API server: call need.Server at the start of the test")
	}
	env, err := newEnvironment()
	if err != nil {
		return nil, err
	}
	c := &Cluster{env: env, checkout: checkout}
	if c.dir, err = os.MkdirTemp("", "sluice-cluster-"); err != nil {
		return nil, err
	}
	env.ControlPlane.Etcd.DataDir = filepath.Join(c.dir, "etcd")
	env.ControlPlane.APIServer.CertDir = c.dir
	if err := c.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start cluster: %w", err), c.Stop())
	}
	return c, nil
}

func newEnvironment() (*envtest.Environment, error) {
	etcdPath, err := asset("etcd")
	if err != nil {
		return nil, err
	}
	apiServerPath, err := asset("kube-apiserver")
	if err != nil {
		return nil, err
	}
	// envtest turns fsync off by itself.
	etcd := &envtest.Etcd{Path: etcdPath}
	etcd.Configure().Set("quota-backend-bytes", "8589934592")
	apiServer := &envtest.APIServer{Path: apiServerPath}
	apiServer.Configure().
		// Without these two it does not start on a machine that is offline.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// One API server stands in for every site, each with its Services.
		Set("service-cluster-ip-range", "10.0.0.0/16").
		// An open watch would hold up the shutdown for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")
	return &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer},
		ControlPlaneStartTimeout: startTimeout,
		// USE_EXISTING_CLUSTER must never point a test at someone's cluster.
		UseExistingCluster: new(false),
	}, nil
}

func (c *Cluster) start() error {
	cfg, err := c.env.Start()
	if err != nil {
		return err
	}
	c.Config = rest.CopyConfig(cfg)
	c.Config.QPS = -1

	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Client, err = client.New(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	return c.install(ctx)
}

// Stop ends etcd and the API server, and deletes their files.
func (c *Cluster) Stop() error {
	// Environment.Stop leaves etcd running if the API server is slow to stop.
	plane := c.env.ControlPlane
	err := c.env.WebhookInstallOptions.Cleanup()
	if plane.APIServer.Authn != nil {
		err = errors.Join(err, plane.APIServer.Stop())
	}
	if plane.Etcd.URL != nil {
		err = errors.Join(err, plane.Etcd.Stop())
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}

// Restart stops the API server and etcd, and starts them at the same addresses.
// between, which may be nil, gets etcd's folder while they are down.
func (c *Cluster) Restart(ctx context.Context, between func(etcd string) error) error {
	plane := c.env.ControlPlane
	err := errors.Join(plane.APIServer.Stop(), plane.Etcd.Stop())
	if err == nil && between != nil {
		err = between(plane.Etcd.DataDir)
	}
	if err := errors.Join(err, plane.Etcd.Start(), plane.APIServer.Start()); err != nil {
		return fmt.Errorf("restart cluster: %w", err)
	}
	return Poll(ctx, "the API server to serve sets", func() error { return c.Client.List(ctx, &v1alpha1.PackageVariantSetList{}) })
}

// User returns the configuration of a user with a client certificate, no client
// rate limit, and no permission but what RBAC gives that name and those groups.
func (c *Cluster) User(name string, groups ...string) (*rest.Config, error) {
	c.signing.Lock()
	defer c.signing.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, fmt.Errorf("add user %q: %w", name, err)
	}
	return user.Config(), nil
}

// Kubeconfig returns a kubeconfig file's content for cfg.
func (*Cluster) Kubeconfig(cfg *rest.Config) ([]byte, error) {
	const name = "sluice"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: cfg.Host, CertificateAuthorityData: cfg.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificateData: cfg.CertData,
			ClientKeyData:         cfg.KeyData,
			Token:                 cfg.BearerToken,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
