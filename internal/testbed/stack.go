package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

const (
	// Namespace holds a stack's custom resources.
	Namespace = metav1.NamespaceDefault
	// Approver is the user who approves in a stack.
	Approver = "alice"
)

// Stack is a cluster, a Git server and the processes that work on them. The
// manager and the approver have only the roles that Sluice ships for them.
type Stack struct {
	*Cluster
	Git *gitserver.Server
	// Dir holds the stack's files until it stops.
	Dir string
	// The paths of each user's kubeconfig.
	AdminKubeconfig, ApproverKubeconfig, ManagerKubeconfig string

	// Binary is the build of sluice to run.
	Binary    string
	processes []*Process
	cancel    context.CancelCauseFunc
}

// Interruptible returns a context that ends when the program is told to, so
// that it can stop its stack first.
func Interruptible() (context.Context, context.CancelFunc) {
	// A closed standard output must not end the program either.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// RunStack starts a stack, calls f, and stops all that was started. The context
// of f ends if one of the stack's processes crashes, which is an error. An error
// comes with the end of each process's log.
func RunStack(ctx context.Context, f func(context.Context, *Stack) error) error {
	if errRoot != nil {
		return errRoot
	}
	return RunStackOf(ctx, root, f)
}

// RunStackOf is RunStack with the bin/sluice, CRDs, admission policies and roles of the checkout in that folder.
func RunStackOf(ctx context.Context, checkout string, f func(context.Context, *Stack) error) error {
	// Unless it has a logger, controller-runtime prints a stack trace.
	logf.SetLogger(logf.Log.WithSink(logf.NullLogSink{}))

	return RunPrograms(ctx, func(ctx context.Context, s *Stack) error {
		if err := s.start(ctx, checkout); err != nil {
			return err
		}
		return f(ctx, s)
	})
}

// RunPrograms is RunStack for a stack that has only its folder, and the programs that f starts.
func RunPrograms(ctx context.Context, f func(context.Context, *Stack) error) (err error) {
	s := &Stack{}
	running, cancel := context.WithCancelCause(ctx)
	s.cancel = cancel
	defer cancel(nil)
	defer func() { err = errors.Join(err, s.stop()) }()
	if s.Dir, err = os.MkdirTemp("", "sluice-"); err != nil {
		return err
	}
	err = f(running, s)
	if ctx.Err() != nil {
		return err
	}
	if crash := context.Cause(running); !errors.Is(err, crash) {
		err = errors.Join(err, crash)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, s.Logs())
	}
	return nil
}

func (s *Stack) start(ctx context.Context, checkout string) (err error) {
	if s.Binary, err = builtIn(checkout, "sluice", "build"); err != nil {
		return err
	}
	if s.Git, err = gitserver.Start(filepath.Join(s.Dir, "git")); err != nil {
		return err
	}
	if s.Cluster, err = startCluster(checkout); err != nil {
		return err
	}
	for _, file := range []string{"config/rbac/role.yaml", "config/rbac/leader_role.yaml"} {
		if err := s.ApplyFile(ctx, file); err != nil {
			return err
		}
	}
	if err := s.GrantLease(ctx, "manager"); err != nil {
		return err
	}
	if s.AdminKubeconfig, err = s.writeKubeconfig("admin", s.Config); err != nil {
		return err
	}
	if s.ManagerKubeconfig, err = s.AddUser(ctx, "manager", "sluice-manager"); err != nil {
		return err
	}
	s.ApproverKubeconfig, err = s.AddUser(ctx, Approver, "sluice-approver")
	return err
}

func (s *Stack) stop() error {
	for _, p := range s.processes {
		p.Stop()
	}
	if s.Git != nil {
		s.Git.Close()
	}
	var err error
	if s.Cluster != nil {
		err = s.Stop()
	}
	return errors.Join(err, os.RemoveAll(s.Dir))
}

// AddUser binds a new user to one ClusterRole, and returns their kubeconfig's path.
func (s *Stack) AddUser(ctx context.Context, name, role string) (string, error) {
	err := s.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	})
	if err != nil {
		return "", fmt.Errorf("bind %s to %s: %w", name, role, err)
	}
	cfg, err := s.User(name)
	if err != nil {
		return "", err
	}
	return s.writeKubeconfig(name, cfg)
}

// GrantLease lets a user's managers elect a leader in Namespace.
func (s *Stack) GrantLease(ctx context.Context, user string) error {
	return s.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: user + "-leader"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sluice-leader"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
}

func (s *Stack) writeKubeconfig(name string, cfg *rest.Config) (string, error) {
	content, err := s.Kubeconfig(cfg)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.Dir, name+".kubeconfig")
	return path, os.WriteFile(path, content, 0o600)
}

// Store returns the path of the store that the stack's managers share.
func (s *Stack) Store() string {
	return filepath.Join(s.Dir, "store.db")
}

// StartManager runs `sluice manager` on the stack's store, with more arguments.
func (s *Stack) StartManager(args ...string) (*Process, error) {
	return s.Start(s.ManagerKubeconfig, s.Binary, append([]string{"manager", "--store", s.Store()}, args...)...)
}

// Start runs a program with that kubeconfig, until the stack stops.
func (s *Stack) Start(kubeconfig, path string, args ...string) (*Process, error) {
	log := filepath.Join(s.Dir, fmt.Sprintf("%s-%d.log", filepath.Base(path), len(s.processes)+1))
	// What a killed process leaves in its temporary folder goes with the stack.
	p, err := startProcess(log, []string{"KUBECONFIG=" + kubeconfig, "TMPDIR=" + s.Dir}, s.cancel, path, args...)
	if err != nil {
		return nil, err
	}
	s.processes = append(s.processes, p)
	return p, nil
}

// Logs returns the end of each process's output.
func (s *Stack) Logs() string {
	var b strings.Builder
	for _, p := range s.processes {
		fmt.Fprintf(&b, "--- the end of %s\n%s\n", filepath.Base(p.Log), p.Tail(20))
	}
	return b.String()
}

// Approve runs `sluice approve SUBJECT --yes` as the approver, and returns its output.
func (s *Stack) Approve(ctx context.Context, subject string, flags ...string) (string, error) {
	return Run(ctx, s.ApproverKubeconfig, s.Binary, append([]string{"approve", subject, "--yes"}, flags...)...)
}

// Diff runs `sluice diff SUBJECT` as the approver, and returns its output.
func (s *Stack) Diff(ctx context.Context, subject string) (string, error) {
	return Run(ctx, s.ApproverKubeconfig, s.Binary, "diff", subject)
}

// Run runs a program to its end with that kubeconfig, and returns its output.
func Run(ctx context.Context, kubeconfig, path string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+kubeconfig+".cache")
	out, err := cmd.CombinedOutput()
	text := strings.TrimRight(string(out), "\n")
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", filepath.Base(path), strings.Join(args, " "), err, text)
	}
	return text, nil
}
