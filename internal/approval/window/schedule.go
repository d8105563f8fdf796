package window

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// window opens by the wall clock and stays open for an elapsed time.
type window struct {
	// schedule sees only readings of a wall clock, written as UTC: given a zone,
	// cron would skip a start in the spring gap and repeat one in autumn.
	schedule cron.Schedule
	duration time.Duration
}

func parse(spec string) (cron.Schedule, error) {
	spec = strings.TrimSpace(spec)
	switch {
	case strings.HasPrefix(spec, "TZ="), strings.HasPrefix(spec, "CRON_TZ="):
		return nil, errors.New("must name no time zone; use timeZone or timeZoneExpr")
	case strings.HasPrefix(spec, "@every"):
		return nil, errors.New("@every has no fixed start; use the five fields of cron")
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return nil, err
	}
	// Cron takes "," for no value, and would search five years by the minute.
	fields, ok := schedule.(*cron.SpecSchedule)
	if !ok || fields.Minute == 0 || fields.Hour == 0 || schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("names a time that never comes")
	}
	return schedule, nil
}

// firstUnfinished returns the start of the first opening that ends after t.
func (w window) firstUnfinished(t time.Time, zone *time.Location) time.Time {
	after := highestReading(t.Add(-w.duration), zone)
	reading := w.schedule.Next(after)
	if reading.IsZero() {
		// Cron looks five years ahead, and leap days can be eight apart.
		reading = w.schedule.Next(after.AddDate(4, 0, 0))
	}
	return firstMoment(reading, zone)
}
