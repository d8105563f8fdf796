package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	slackFormat = "Slack"
	maxMessage  = 2048
)

// generic is the body of the format Generic.
type generic struct {
	Event     string                  `json:"event"`
	Namespace string                  `json:"namespace"`
	Name      string                  `json:"name"`
	Message   string                  `json:"message"`
	Time      time.Time               `json:"time"`
	Plan      string                  `json:"plan,omitempty"`
	Counts    *v1alpha1.SetCounts     `json:"counts,omitempty"`
	Rollout   *v1alpha1.RolloutStatus `json:"rollout,omitempty"`

	PullRequests []v1alpha1.PullRequestLink `json:"pullRequests,omitempty"`
}

// slack is the body of an incoming webhook.
type slack struct {
	Text string `json:"text"`
	// Markdown is off, since Slack has no escape for its marks.
	Markdown bool `json:"mrkdwn"`
}

// slackEscaper keeps users' text from becoming a mention or a link with a false label.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func payload(format string, set *v1alpha1.PackageVariantSet, e conditions.Event, now time.Time) ([]byte, error) {
	message := text.Line(e.Message, maxMessage)
	if format == slackFormat {
		line := fmt.Sprintf("[%s] %s/%s: %s", e.Reason, set.Namespace, set.Name, message)
		if e.Reason == AwaitingApproval {
			line += fmt.Sprintf("\nsluice approve set/%s -n %s", set.Name, set.Namespace)
		}
		return json.Marshal(slack{Text: slackEscaper.Replace(line)})
	}
	body := generic{
		Event: e.Reason, Namespace: set.Namespace, Name: set.Name, Message: message, Time: now.UTC(),
		Counts: set.Status.Counts, Rollout: set.Status.Rollout, PullRequests: set.Status.PullRequests,
	}
	if set.Status.Plan != nil {
		body.Plan = set.Status.Plan.Digest
	}
	return json.Marshal(body)
}

func signature(token string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}
