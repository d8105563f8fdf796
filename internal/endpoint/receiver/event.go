package receiver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-gitops/sluice/internal/fleet/health"
)

// maxSkew is how far ahead a site's clock may be. One event from next year
// would otherwise hide all that follow it.
const maxSkew = 10 * time.Minute

// event is what matters of a Flux event.
type event struct {
	InvolvedObject struct {
		Kind string `json:"kind"`
	} `json:"involvedObject"`
	Severity  string            `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Reason    string            `json:"reason"`
	Message   string            `json:"message"`
	Metadata  map[string]string `json:"metadata"`
}

func parseEvent(body []byte, now time.Time) (*event, error) {
	var e event
	switch err := json.Unmarshal(body, &e); {
	case err != nil:
		return nil, fmt.Errorf("the body is no Flux event: %w", err)
	case e.Timestamp.IsZero():
		return nil, errors.New("the event has no timestamp")
	case e.Timestamp.After(now.Add(maxSkew)):
		return nil, fmt.Errorf("the event's timestamp is more than %s ahead; check the clocks", maxSkew)
	}
	return &e, nil
}

// report returns the event's verdict on a commit, if it has one.
func (e *event) report() (health.Report, bool) {
	commit := cmp.Or(e.commit("revision"), e.commit("originRevision"))
	switch {
	case e.InvolvedObject.Kind != "Kustomization" || commit == "":
	case e.Severity == "error":
		return health.Report{Commit: commit, Verdict: health.Failed, Message: health.Message(e.Reason + ": " + e.Message)}, true
	case e.Severity == "info" && e.Reason == "ReconciliationSucceeded":
		return health.Report{Commit: commit, Verdict: health.Healthy, Message: "the Kustomization is ready"}, true
	}
	return health.Report{}, false
}

// commit reads a key of the metadata. kustomize-controller puts its group in
// front, and notification-controller takes that off.
func (e *event) commit(key string) string {
	return health.Commit(cmp.Or(e.Metadata[key], e.Metadata["kustomize.toolkit.fluxcd.io/"+key]))
}
