package ui

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAFailingWatchIsReportedUntilItWorks(t *testing.T) {
	var status atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer api.Close()
	m := NewModel()
	watch := func(kind string, answer int32, want string) {
		t.Helper()
		status.Store(answer)
		if response, err := (watchMonitor{api.Client().Transport, m}).RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet,
			api.URL+kind+"?watch=true", nil)); err == nil {
			response.Body.Close()
		}
		if got := m.snapshot().trouble; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
	watch("/hydrations", http.StatusUnauthorized, "401 Unauthorized")
	watch("/approvals", http.StatusOK, "401 Unauthorized")
	watch("/hydrations", http.StatusOK, "")
	api.Close()
	watch("/hydrations", http.StatusOK, "cannot be reached")
}
