package courier

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

// Report is where a Repository's tags stand.
type Report struct {
	// Index has no pages yet.
	Index *artifact.Index
	// Sites counts those of the Index, without the folders that only a tag could show to be one.
	Sites int
	// Unread says why the tag of such a folder cannot be read.
	Unread string
	// Behind counts the sites whose tag is not known to have what Git holds, and Closed those of them that wait for a window.
	Behind, Closed int
	// Failed has the sites that the registry fails for, or that are refused.
	Failed []Failure
	// Sweeping is set from the request to read all tags until that is done.
	Sweeping bool
	// Untried is set while the first trips are under way, so that nothing is known of the registry yet.
	Untried bool
	// PausedUntil is the end of the pause that the registry has asked for, or zero.
	PausedUntil time.Time
}

// Failure is what is wrong with one site.
type Failure struct {
	Site, Cause string
}

// Report returns what the courier knows now.
func (c *Courier) Report() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := Report{Index: &artifact.Index{Remote: c.job.Ledger.Remote}, Sweeping: c.allAsked || c.sweeping}
	r.Untried = !c.returned && c.trips > 0
	c.sites = slices.DeleteFunc(c.sites, func(s *site) bool { return s.dropped })
	records := make([]artifact.Site, len(c.sites))
	for i, s := range c.sites {
		records[i] = s.record
		if until := registry.PausedUntil(s.failure); until.After(r.PausedUntil) && time.Until(until) > 0 {
			r.PausedUntil = until
		}
		if s.unsure() {
			if s.failure != nil {
				r.Unread = explain(s.failure)
			}
			continue
		}
		r.Sites++
		if s.order.Dir == nil {
			continue // There has been no job yet.
		}
		waitsFor, failure := s.wait()
		if failure != "" {
			r.Failed = append(r.Failed, Failure{s.record.Path, failure})
		}
		if c.job.Unusable != nil {
			waitsFor = "its Repository, where " + c.job.Unusable.Error()
		}
		records[i].WaitsFor = ""
		if s.behind() {
			r.Behind++
			records[i].WaitsFor = waitsFor
		}
		if s.behind() && s.order.Closed != "" {
			r.Closed++
		}
	}
	r.Index.Sites.Items = records
	return r
}

// unsure reports whether only its tag can show that s is a site, and the registry has yet to answer.
func (s *site) unsure() bool {
	return s.order.Guessed && !s.record.Known() && (s.tried.IsZero() || s.failure != nil)
}

// wait returns what keeps s from its order, if that is known, and what is wrong, if anything is.
func (s *site) wait() (waitsFor, failure string) {
	const missing = "its tag has been deleted, and cannot be put back before this ends: "
	switch o := s.order; {
	case o.Refused != "" && s.missing:
		return "a folder that may be mirrored: " + o.Refused, missing + o.Refused
	case o.Refused != "":
		return "a folder that may be mirrored: " + o.Refused, o.Refused
	case s.failure != nil:
		failure = explain(s.failure)
		return cmp.Or(o.Closed, "a push that fails: "+failure), failure
	case o.Closed != "" && s.missing:
		return o.Closed, missing + "the wait for " + o.Closed
	default:
		return o.Closed, ""
	}
}

// explain reads the same for as long as the cause lasts, since each new wording is a write.
func explain(err error) string {
	switch {
	case !registry.PausedUntil(err).IsZero():
		return "the registry asks for fewer requests"
	case access.Forbidden(err):
		return fmt.Sprintf("%v: check that the site's repository exists, and that the login may push to it", err)
	case access.Denied(err):
		return fmt.Sprintf("%v: check the login in spec.artifacts.secretRef", &access.StatusError{Code: access.StatusCode(err)})
	}
	return err.Error()
}

// Each report takes a poll of Git, and a pass of the Repository and its sets over all their sites.
const (
	// A long job reports its progress after newsPerSite for each site of the fleet, and no more often than leastNews.
	newsPerSite = 2 * time.Millisecond
	leastNews   = 2 * time.Second
	// shortDelay lets the last trips of a job end together.
	shortDelay = 100 * time.Millisecond
)

// announce asks for a pass, which takes a report. It needs c.mu.
func (c *Courier) announce() {
	busy := len(c.changes) > 0 || len(c.audits) > 0 || len(c.retries) > 0 && c.retry.failures == 0
	if busy && c.outage.failures == 0 {
		c.wake(max(leastNews, time.Duration(len(c.sites))*newsPerSite))
	} else {
		c.wake(shortDelay)
	}
}
