// Package window says when a site may change: within its maintenance windows,
// and outside all freezes.
package window

import (
	"fmt"
	"sync"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// maxJoins bounds how many openings At follows, since they may touch for ever.
const maxJoins = 2000

// Calendar holds windows and freezes. It is safe for concurrent use.
type Calendar struct {
	windows []window
	freezes []freeze
	// last has each zone's latest answer: all sites of a fleet ask about one moment.
	last sync.Map
}

type answer struct {
	now   time.Time
	state State
}

type freeze struct {
	start, end time.Time
	wait       string
}

// State is what a Calendar says of one moment.
type State struct {
	Open bool
	// Until is the first moment at which Open no longer holds, in UTC, or zero if
	// there is none. It may be early where windows join without end.
	Until time.Time
	// Reason follows the words "waiting for". It is empty while Open.
	Reason string
}

// Compile checks windows and freezes. Its errors start with the field.
func Compile(windows []v1alpha1.Window, freezes []v1alpha1.Freeze) (*Calendar, error) {
	c := Freezes(freezes)
	for i, w := range windows {
		schedule, err := parse(w.Schedule)
		if err != nil {
			return nil, fmt.Errorf("windows[%d].schedule: %w", i, err)
		}
		if w.Duration.Duration <= 0 {
			return nil, fmt.Errorf("windows[%d].duration: must be more than 0", i)
		}
		c.windows = append(c.windows, window{schedule, w.Duration.Duration})
	}
	for i, f := range freezes {
		if !f.End.After(f.Start.Time) {
			return nil, fmt.Errorf("freezes[%d].end: must be after start", i)
		}
	}
	return c, nil
}

// Freezes returns a Calendar that has no windows.
func Freezes(freezes []v1alpha1.Freeze) *Calendar {
	c := &Calendar{}
	for _, f := range freezes {
		wait := "the end of a freeze"
		if f.Reason != "" {
			wait = fmt.Sprintf("the end of the freeze %q", f.Reason)
		}
		c.freezes = append(c.freezes, freeze{f.Start.UTC(), f.End.UTC(), wait})
	}
	return c
}

// At returns the state at a moment, with the windows read in a zone. Reason
// names a freeze if one is in force, or takes away the next opening.
func (c *Calendar) At(now time.Time, zone *time.Location) State {
	if last, ok := c.last.Load(zone); ok && last.(answer).now.Equal(now) {
		return last.(answer).state
	}
	state := c.stateAt(now.UTC(), zone)
	c.last.Store(zone, answer{now, state})
	return state
}

func (c *Calendar) stateAt(now time.Time, zone *time.Location) State {
	state := State{Until: now}
	if c.freezeAt(now) == nil {
		state = State{Until: c.nextOpen(now, zone), Reason: "a maintenance window"}
	}
	for f := c.freezeAt(state.Until); f != nil; f = c.freezeAt(state.Until) {
		state.Until, state.Reason = c.nextOpen(f.end, zone), f.wait
	}
	if state.Until.After(now) {
		return state
	}
	return State{Open: true, Until: earliest(c.nextClosed(now, zone), c.nextFreeze(now))}
}

// freezeAt returns the freeze that holds longest among those in force at t.
func (c *Calendar) freezeAt(t time.Time) *freeze {
	var longest *freeze
	for i, f := range c.freezes {
		if !f.start.After(t) && f.end.After(t) && (longest == nil || f.end.After(longest.end)) {
			longest = &c.freezes[i]
		}
	}
	return longest
}

// nextFreeze returns when the first freeze after t starts, or zero.
func (c *Calendar) nextFreeze(t time.Time) time.Time {
	var first time.Time
	for _, f := range c.freezes {
		if f.start.After(t) {
			first = earliest(first, f.start)
		}
	}
	return first
}

// nextOpen returns the first moment from t on that is in a window.
func (c *Calendar) nextOpen(t time.Time, zone *time.Location) time.Time {
	var first time.Time
	for _, w := range c.windows {
		first = earliest(first, w.firstUnfinished(t, zone))
	}
	if first.Before(t) {
		return t
	}
	return first
}

// nextClosed returns the first moment from t on that is in no window, or zero
// if there are no windows.
func (c *Calendar) nextClosed(t time.Time, zone *time.Location) time.Time {
	if len(c.windows) == 0 {
		return time.Time{}
	}
	for joins, before := 0, -1; joins > before; {
		before = joins
		for _, w := range c.windows {
			for ; joins < maxJoins; joins++ {
				start := w.firstUnfinished(t, zone)
				if start.After(t) {
					break
				}
				t = start.Add(w.duration)
			}
		}
	}
	return t
}

// earliest takes zero for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
