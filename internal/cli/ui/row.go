package ui

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// row is one site, or a failed target that has none. It is sent to the page again only when it
// differs from the last one sent.
type row struct {
	Name   string `json:"name"`
	Target string `json:"target,omitempty"`
	Folder string `json:"folder,omitempty"`
	// InGit is the blueprint's revision that Git holds, if any.
	InGit string `json:"inGit,omitempty"`
	// Version is the Hydration's, if there is one.
	Version string        `json:"version,omitempty"`
	Labels  *labels.Set   `json:"labels"`
	State   verdict.State `json:"state"`
	// Message says why its draft waits, and Failure why its set cannot give it its Hydration.
	Message string `json:"message,omitempty"`
	Failure string `json:"failure,omitempty"`
	// PullRequest is the address of the one that holds its draft.
	PullRequest string `json:"pullRequest,omitempty"`

	Wave       int32 `json:"wave,omitempty"`
	Reached    bool  `json:"reached,omitempty"`
	RolledBack bool  `json:"rolledBack,omitempty"`

	Waiting bool `json:"waiting,omitempty"`
	// Approvable is set if the user's approval would count, provided that it allows deletions if Deletes is set.
	Approvable bool `json:"approvable,omitempty"`
	Deletes    bool `json:"deletes,omitempty"`
	// Rejectable is set unless the user has rejected the draft already. RejectedBy names all who have.
	Rejectable bool   `json:"rejectable,omitempty"`
	RejectedBy string `json:"rejectedBy,omitempty"`
}

// rows returns those of a tab by name. sent are the page's present ones.
func (s snapshot) rows(tab string, members []*member, sent map[string]row, now time.Time) map[string]row {
	rows := make(map[string]row, len(members))
	// The sites of one group share their verdict's draft, and so its message.
	messages := map[*gate.Standing]string{}
	for _, m := range members {
		v := s.heard.verdictOf(m)
		if _, ok := messages[v.Draft]; !ok {
			messages[v.Draft] = v.Message(now)
		}
		r := rowOf(m, v, s.session)
		r.Message = messages[v.Draft]
		rows[m.Name] = r
	}
	for _, f := range s.heard.sets[tab].Failed {
		r, exists := rows[f.Hydration]
		if !exists {
			r = targetRow(f, sent)
		}
		r.Failure = f.Message
		rows[r.Name] = r
	}
	return rows
}

func rowOf(m *member, v verdict.Verdict, user Session) row {
	r := row{
		Name: m.Name, Target: m.target, Folder: m.Spec.Downstream.Repo + "/" + m.Spec.Downstream.Package,
		InGit: status.RevisionInGit(m.Hydration), Version: m.ResourceVersion, Labels: &m.labels,
		State: v.State, Wave: v.Wave, Reached: v.Reached, RolledBack: v.RolledBack, Waiting: m.Waiting(),
	}
	if v.PullRequest != nil {
		r.PullRequest = v.PullRequest.URL
	}
	// A veto must not depend on the way to the manager.
	r.Rejectable = r.Waiting
	if d := v.Draft; d != nil && r.Waiting {
		r.Approvable = d.Wants(gate.Voter{Name: user.User, Groups: user.Groups, AllowDeletions: true})
		r.Deletes, r.Rejectable = d.AllowDeletions, !d.RejectedBy(user.User)
		var names []string
		for _, veto := range d.Vetoes {
			names = append(names, veto.By)
		}
		r.RejectedBy = strings.Join(names, ", ")
	}
	return r
}

func targetRow(f fleet.FailedTarget, sent map[string]row) row {
	// No Hydration has a space in its name.
	r := row{Name: "target " + f.Target, Target: f.Target, State: verdict.Failed, Labels: new(labels.Set(f.Labels))}
	if last := sent[r.Name].Labels; last != nil && labels.Equals(*last, *r.Labels) {
		r.Labels = last
	}
	return r
}
