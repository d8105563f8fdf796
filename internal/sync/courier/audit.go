package courier

import (
	"math/rand/v2"
	"slices"
	"time"
)

// No registry tells of a tag that is deleted or overwritten, so each poll reads a few.
const (
	// pollsForAll is the number of polls in which all tags are read, unless that takes more than maxAudits in one.
	pollsForAll = 20
	maxAudits   = 100
	// doubtFor is how long a tag is read more often, if an earlier request to move it may still be on its way.
	doubtFor = 10 * time.Minute
	// afterRepair more tags are read for each that had to be put back. So a registry that has lost
	// everything is filled at full speed, and one deleted tag costs little.
	afterRepair = 4
	// thoroughInterval is the least time between two audits of all tags, since a webhook may ask for one at each push.
	thoroughInterval = time.Minute
)

type audit struct {
	// audited is when the last poll's audits were chosen, and auditedAll when all sites were.
	audited, auditedAll time.Time
	// allAsked is set until that is done again, and sweeping from then until they are read.
	allAsked, sweeping bool
	// nextAudit is the place of the site whose turn it is.
	nextAudit int
}

func (c *Courier) share() int { return min(maxAudits, (len(c.sites)+pollsForAll-1)/pollsForAll) }

// chooseAudits marks the sites whose tag is to be read. Passes are more frequent than polls, and only a poll counts.
func (c *Courier) chooseAudits() {
	if c.audited.IsZero() {
		// A manager that keeps restarting must not read the same few.
		c.audited, c.nextAudit = time.Now(), rand.IntN(len(c.sites)+1) //nolint:gosec // It need not be secret.
	}
	c.allAsked = c.allAsked || c.job.Thorough
	if early := thoroughInterval - time.Since(c.auditedAll); c.allAsked && early > 0 {
		c.wake(early)
	} else if c.allAsked {
		c.allAsked, c.sweeping, c.auditedAll = false, len(c.sites) > 0, time.Now()
		c.retry = pace{}
		c.markNext(len(c.sites))
	}
	if time.Since(c.audited) < c.job.Interval*9/10 {
		return
	}
	c.audited = time.Now()
	c.markNext(c.share())
	doubted := slices.DeleteFunc(slices.Clone(c.sites), func(s *site) bool { return time.Since(s.doubted) > doubtFor })
	slices.SortFunc(doubted, func(a, b *site) int { return a.tried.Compare(b.tried) })
	for _, s := range doubted[:min(len(doubted), c.share())] {
		s.due = true
	}
}

// endsSweep reports whether the trip that has just ended was the last of an audit of all tags.
func (c *Courier) endsSweep() bool {
	ends := c.sweeping && c.trips == 0 && len(c.audits) == 0
	c.sweeping = c.sweeping && !ends
	return ends
}

// markNext marks the next sites in turn, and queues them.
func (c *Courier) markNext(n int) {
	for range min(n, len(c.sites)) {
		c.nextAudit = (c.nextAudit + 1) % len(c.sites)
		s := c.sites[c.nextAudit]
		s.due = true
		c.queue(s)
	}
}
