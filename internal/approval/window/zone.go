package window

import (
	"fmt"
	"path"
	"sync"
	"time"
	_ "time/tzdata" // The manager's image has no zone files.
)

// zones holds only names that exist, of which there are some hundreds.
var zones sync.Map

// Zone returns the IANA zone of a name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// The manager's own zone says nothing about a site.
	if err != nil || name == "Local" || name == "localtime" || name != path.Clean(name) {
		return nil, fmt.Errorf("%.64q is no IANA time zone, such as Europe/Berlin", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// highestReading returns the most that a zone's clocks have shown up to t. That
// is what they show at t, unless they have just been put back.
func highestReading(t time.Time, zone *time.Location) time.Time {
	reading := t.UTC().Add(offset(t, zone))
	if change, _ := t.In(zone).ZoneBounds(); !change.IsZero() {
		last := change.UTC().Add(-time.Nanosecond)
		if before := last.Add(offset(last, zone)); before.After(reading) {
			return before
		}
	}
	return reading
}

// firstMoment returns when a zone's clocks first reach or pass a reading.
func firstMoment(reading time.Time, zone *time.Location) time.Time {
	// No offset is as much as a day, so this is the one before any change.
	old := offset(reading.Add(-24*time.Hour), zone)
	t := reading.Add(-old)
	current := offset(t, zone)
	if current == old {
		return t
	}
	change, _ := t.In(zone).ZoneBounds()
	t = reading.Add(-current)
	if t.Before(change) {
		return change.UTC()
	}
	return t
}
