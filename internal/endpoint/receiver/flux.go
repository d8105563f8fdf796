package receiver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

// flux sends its events through a generic-hmac Provider, which signs each body.
var flux = sender{proof: signature, refusal: "X-Signature does not match the key of such a site", parse: parseFluxEvent}

func signature(req *http.Request, body []byte) func(token []byte) bool {
	digits, ok := strings.CutPrefix(req.Header.Get("X-Signature"), "sha256=")
	given, err := hex.DecodeString(digits)
	if !ok || err != nil || len(given) != sha256.Size {
		return nil
	}
	return func(token []byte) bool {
		mac := hmac.New(sha256.New, token)
		mac.Write(body)
		return hmac.Equal(given, mac.Sum(nil))
	}
}

// fluxEvent is what matters of a Flux event. Its reason is that of the Ready condition at the time.
type fluxEvent struct {
	InvolvedObject struct {
		Kind string `json:"kind"`
	} `json:"involvedObject"`
	Severity  string            `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Reason    string            `json:"reason"`
	Message   string            `json:"message"`
	Metadata  map[string]string `json:"metadata"`
}

func parseFluxEvent(body []byte) (event, error) {
	var e fluxEvent
	if err := json.Unmarshal(body, &e); err != nil {
		return event{}, fmt.Errorf("the body is no Flux event: %w", err)
	}
	report := e.report()
	// An event has a path only if its Alert adds one, as that of `sluice bootstrap` does.
	if dir := e.Metadata["path"]; report != nil && dir != "" {
		report.Scope = health.ScopeOf(dir)
	}
	return event{at: e.Timestamp, report: report}, nil
}

// report returns nil for the events that Flux sends along the way. They can arrive after the
// one that ends the same reconciliation, with the same timestamp.
func (e *fluxEvent) report() *health.Report {
	at := health.At(e.metadata("revision"), e.metadata("originRevision"))
	ready := e.Reason == "ReconciliationSucceeded"
	message := health.Message(e.Reason + ": " + e.Message)
	verdict, stuck := health.FluxVerdict(e.Reason)
	switch {
	case e.InvolvedObject.Kind != "Kustomization":
	case e.Severity == "info" && ready && at.Revision() != "":
		return new(at.With(health.Healthy, "the Kustomization is ready"))
	case e.Severity != "error" || ready:
	case verdict == health.Progressing:
		// The site has not taken up the event's revision, so the report names none.
		return &health.Report{Message: message, Stuck: stuck}
	case at.Revision() != "":
		return new(at.With(health.Failed, message))
	}
	return nil
}

// metadata reads a key. kustomize-controller puts its group in
// front, and notification-controller takes that off.
func (e *fluxEvent) metadata(key string) string {
	return cmp.Or(e.Metadata[key], e.Metadata["kustomize.toolkit.fluxcd.io/"+key])
}
