package receiver_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/receiver"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

var (
	edge    = types.NamespacedName{Namespace: "fleet", Name: "edge"}
	commit  = strings.Repeat("a1", 20)
	earlier = time.Now().Add(-time.Hour)
	healthy = health.Report{Commit: commit, Verdict: health.Healthy, Message: "the Kustomization is ready"}
	failed  = health.Report{Commit: commit, Verdict: health.Failed, Message: "HealthCheckFailed: it ended"}
)

func event(second int, severity, reason string) string {
	return fmt.Sprintf(`{"involvedObject":{"kind":"Kustomization","namespace":"flux-system","name":"site"},
		"severity":%q,"timestamp":%q,"reason":%q,"message":"it ended after %d.5s",
		"metadata":{"revision":"main@sha1:%s"},"reportingController":"kustomize-controller"}`,
		severity, earlier.Add(time.Duration(second)*time.Second).Format(time.RFC3339), reason, second, commit)
}

func success(second int) string { return event(second, "info", "ReconciliationSucceeded") }
func failure(second int) string { return event(second, "error", "HealthCheckFailed") }

func sign(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

type server struct {
	*receiver.Receiver
	t       *testing.T
	url     string
	changes atomic.Int32
}

func serve(t *testing.T) *server {
	s := &server{t: t}
	s.Receiver = receiver.New(func(_ context.Context, site types.NamespacedName) ([]byte, error) {
		key, ok := map[string]string{"fleet/edge": "key", "fleet/file": "key\n", "fleet/empty": "", "fleet/blank": "\n"}[site.String()]
		if !ok {
			return []byte("key"), errors.New("not found")
		}
		return []byte(key), nil
	}, clock.RealClock{}, func(site types.NamespacedName) {
		if _, received := s.Report(site); !received.IsZero() {
			s.changes.Add(1)
		}
	})
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *server) post(name, signature, body string) string {
	return s.send("/flux/fleet/"+name, "X-Signature", signature, body)
}

// send returns the answer's status and text.
func (s *server) send(path, header, value, body string) string {
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set(header, value)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s", resp.StatusCode, text)
}

func TestLatestVerdictIsKept(t *testing.T) {
	s := serve(t)
	scoped := healthy
	scoped.Scope.Path = "edge"
	mirrored := healthy
	mirrored.Artifact = "sha256:" + strings.Repeat("b2", 32)
	for _, step := range []struct {
		name, body string
		want       health.Report
		changes    int32
	}{
		{"progress", event(1, "info", "Progressing"), health.Report{}, 0},
		{"dependency", event(1, "info", "DependencyNotReady"), health.Report{}, 0},
		{"other kind", strings.Replace(failure(1), "Kustomization", "HelmRelease", 1), health.Report{}, 0},
		{"no revision", strings.Replace(failure(1), "revision", "summary", 1), health.Report{}, 0},
		{"error while being deleted", event(1, "error", "ReconciliationSucceeded"), health.Report{}, 0},
		{"success", success(1), healthy, 1},
		{"success again", success(3), healthy, 2},
		{"late failure", failure(2), healthy, 2},
		{"failure in the same second", failure(3), failed, 3},
		{"replay from that second", success(3), failed, 3},
		{"retry fails alike", failure(4), failed, 4},
		{"ignored events have no date", event(9, "info", "Progressing"), failed, 4},
		{"key with its group", strings.Replace(success(5), "revision", "kustomize.toolkit.fluxcd.io/revision", 1), healthy, 5},
		{"path from the Alert", strings.Replace(success(6), `"revision"`, `"path":"./edge/","revision"`, 1), scoped, 6},
		{"artifact", strings.Replace(success(7), `"revision"`, `"revision":"main@`+mirrored.Artifact+`","originRevision"`, 1), mirrored, 7},
	} {
		answer := s.post("edge", sign("key", step.body), step.body)
		got, received := s.Report(edge)
		if answer != "202 " || got != step.want || received.IsZero() != (step.changes == 0) || s.changes.Load() != step.changes {
			t.Fatalf("%s: got %q, %v and %d changes", step.name, answer, got, s.changes.Load())
		}
	}
	if _, received := s.Report(types.NamespacedName{Namespace: "other", Name: "edge"}); !received.IsZero() {
		t.Error("another namespace has the report")
	}
}

func TestEventAndStatusGetTheSameVerdict(t *testing.T) {
	check := &v1alpha1.HealthCheck{HealthSettings: v1alpha1.HealthSettings{Source: v1alpha1.HealthFromFlux}}
	for want, reasons := range map[health.Verdict][]string{
		health.Failed: {"BuildFailed", "HealthCheckFailed", "PruneFailed", "ReconciliationFailed", "OfALaterFlux"},
		health.Progressing: {
			"AccessDenied", "ArtifactFailed", "DependencyNotReady", "DirectoryCreationFailed", "FeatureGateDisabled",
			"HealthCheckCanceled", "InvalidCELExpression", "Progressing",
		},
	} {
		for _, reason := range reasons {
			s, body := serve(t), event(1, "error", reason)
			s.post("edge", sign("key", body), body)
			byEvent, _ := s.Report(edge)
			byStatus, err := health.Read(check, map[string]any{"status": map[string]any{"conditions": []any{
				map[string]any{"type": "Ready", "status": "False", "reason": reason, "message": "it ended"},
			}}})
			if err != nil || byEvent.Verdict != want || byStatus.Verdict != want || byEvent.Message != byStatus.Message {
				t.Errorf("%s: the event gives %v, and the status %v, %v; want %s", reason, byEvent, byStatus, err, want)
			}
			if byEvent.Stuck != byStatus.Stuck {
				t.Errorf("%s is an obstacle in only one of them", reason)
			}
			if tried := byEvent.Commit != ""; tried != (want == health.Failed) {
				t.Errorf("%s: the event's report has the commit %q", reason, byEvent.Commit)
			}
		}
	}
}

func TestRefusalsLookAlike(t *testing.T) {
	s, body := serve(t), success(1)
	want := s.post("edge", sign("wrong", body), body)
	if !strings.HasPrefix(want, "401 ") {
		t.Fatalf("wrong key: got %q", want)
	}
	for _, c := range [][2]string{
		{"edge", ""}, {"edge", "sha256="}, {"edge", sign("key", body)[:39]}, {"edge", sign("key", failure(1))},
		{"unknown", sign("key", body)}, {"Not_A_Name", sign("key", body)},
		{"empty", sign("", body)}, {"blank", sign("", body)}, {"blank", sign("\n", body)},
	} {
		if got := s.post(c[0], c[1], body); got != want || s.changes.Load() > 0 {
			t.Errorf("%q: got %q, want %q", c, got, want)
		}
	}
}

func TestTokenMayEndInNewline(t *testing.T) {
	s, body := serve(t), success(1)
	for _, key := range []string{"key", "key\n"} {
		if got := s.post("file", sign(key, body), body); got != "202 " {
			t.Errorf("%q: got %q", key, got)
		}
	}
}

func TestBadEventsAreExplained(t *testing.T) {
	s := serve(t)
	for want, body := range map[string]string{
		"400 the body is no Flux event":      "[",
		"400 the event has no timestamp":     "{}",
		"400 the event's timestamp is more":  success(24 * 3600),
		"413 the event is larger than 1 MiB": success(1) + strings.Repeat(" ", 1<<20),
	} {
		if got := s.post("edge", sign("key", body), body); !strings.HasPrefix(got, want) || s.changes.Load() > 0 {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
