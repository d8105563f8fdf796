package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// servers is a cluster that starts when the first script asks for it.
type servers struct {
	start   func() error
	cluster *testbed.Cluster
	users   map[string]*rest.Config
}

func newServers() *servers {
	s := &servers{}
	s.start = sync.OnceValue(func() (err error) {
		log.SetLogger(logr.Discard())
		if s.cluster, err = testbed.StartCluster(); err != nil {
			return err
		}
		s.users = map[string]*rest.Config{"admin": s.cluster.Config}
		for _, name := range []string{"manager", "approver", "viewer", "nobody"} {
			if s.users[name], err = s.cluster.User(name); err != nil {
				return err
			}
		}
		ctx, binding := context.Background(), roleBinding("", "manager")
		return errors.Join(s.cluster.ApplyFile(ctx, "config/rbac/role.yaml"),
			s.cluster.Client.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: binding.ObjectMeta, RoleRef: binding.RoleRef,
				Subjects: binding.Subjects}))
	})
	return s
}

func (s *servers) stop() error {
	cluster := s.cluster
	if s.cluster = nil; cluster == nil {
		return nil
	}
	return cluster.Stop()
}

// roleBinding gives a user the role of that name which Sluice ships.
func roleBinding(namespace, user string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sluice-" + user},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}
}

// world is what one script has asked for.
type world struct {
	ctx       context.Context
	servers   *servers
	own       bool
	namespace string
	remotes   map[string]*gitserver.Repo
}

var namespaces atomic.Int32

func (w *world) cluster(ts *testscript.TestScript, args []string) {
	switch option := strings.Join(args, ""); {
	case option == "-stop" && w.own:
		ts.Check(w.servers.stop())
		return
	case option == "-restart" && w.own:
		ts.Check(w.servers.cluster.Restart(w.ctx, nil))
		return
	case option == "-own":
		w.servers, w.own = newServers(), true
		ts.Defer(func() { ts.Check(w.servers.stop()) })
	case option != "":
		ts.Fatalf("usage: cluster [-own], and after -own, cluster -stop or -restart")
	}
	ts.Check(w.servers.start())
	w.namespace = fmt.Sprintf("script-%d", namespaces.Add(1))
	api := w.servers.cluster.Client
	ts.Check(api.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
	ts.Check(errors.Join(api.Create(w.ctx, roleBinding(w.namespace, "approver")), api.Create(w.ctx, roleBinding(w.namespace, "viewer"))))

	config, admin := clientcmdapi.NewConfig(), w.servers.users["admin"]
	config.CurrentContext, config.Clusters["test"] = "admin", &clientcmdapi.Cluster{Server: admin.Host,
		CertificateAuthorityData: admin.CAData}
	for name, user := range w.servers.users {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: user.CertData, ClientKeyData: user.KeyData}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: "test", AuthInfo: name, Namespace: w.namespace}
	}
	ts.Check(clientcmd.WriteToFile(*config, ts.Getenv("KUBECONFIG")))
	ts.Setenv("NAMESPACE", w.namespace)

	// kubectl comes only now: without a kubeconfig it would call localhost:8080.
	kubectl, err := testbed.Kubectl()
	ts.Check(err)
	addToPath(ts, kubectl)
}

func (w *world) fleet(ts *testscript.TestScript, args []string) {
	sites, err := strconv.Atoi(args[0])
	if ts.Check(err); w.namespace == "" {
		ts.Fatalf("fleet needs a cluster first")
	}
	git, err := gitserver.Start(ts.MkAbs(".remotes"))
	ts.Check(err)
	ts.Defer(git.Close)
	w.remotes = map[string]*gitserver.Repo{}
	for _, name := range []string{"blueprints", "fleet"} {
		w.remotes[name], err = git.Create(name)
		ts.Check(err)
		ts.Setenv(strings.ToUpper(name), w.remotes[name].URL)
	}
	example := testbed.Fleet{Blueprints: w.remotes["blueprints"]}
	for _, version := range []string{"v1", "v2"} {
		files, err := testbed.UPF(testbed.UPFVersions[version])
		ts.Check(err)
		ts.Check(example.AddBlueprint("upf", version, files))
	}
	for name, remote := range w.remotes {
		ts.Check(w.servers.cluster.Apply(w.ctx, w.namespace, fmt.Appendf(nil, `
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: %s}
spec: {git: {url: %q}, deployment: %t, interval: 1h}
`, name, remote.URL, name == "fleet")))
	}
	for i := range sites {
		ts.Check(w.servers.cluster.Client.Create(w.ctx, testbed.Site(w.namespace, i)))
	}
}

func (w *world) commit(ts *testscript.TestScript, args []string) {
	remote := w.remotes[args[0]]
	if remote == nil {
		ts.Fatalf("there is no remote %q: fleet makes blueprints and fleet", args[0])
	}
	files, err := testbed.ReadPackage(ts.MkAbs(args[1]), args[1])
	ts.Check(err)
	hash, err := remote.Commit("main", "A person's change", files)
	if ts.Check(err); len(args) > 2 {
		ts.Check(remote.Tag(args[2], hash))
	}
}
