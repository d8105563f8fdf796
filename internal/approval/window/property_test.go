package window_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const day = 24 * 60

// daily is a window that the oracle reads without cron. An hour or weekday of
// -1 is any.
type daily struct{ minute, hour, weekday, minutes int }

func (d daily) window() v1alpha1.Window {
	field := func(n int) any {
		if n < 0 {
			return "*"
		}
		return n
	}
	return opens(fmt.Sprint(d.minute, " ", field(d.hour), " * * ", field(d.weekday)), time.Duration(d.minutes)*time.Minute)
}

func (d daily) startsAt(reading time.Time) bool {
	return reading.Minute() == d.minute && (d.hour < 0 || reading.Hour() == d.hour) &&
		(d.weekday < 0 || int(reading.Weekday()) == d.weekday)
}

// watchClock says of each minute from start whether it is in a window. A window
// opens when the clock first shows or passes its time.
func watchClock(start time.Time, minutes int, zone *time.Location, windows []daily) []bool {
	isOpen := make([]bool, minutes)
	var unseen time.Time
	end := 0
	for i := range isOpen {
		local := start.Add(time.Duration(i) * time.Minute).In(zone)
		shown := time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
		if i == 0 {
			unseen = shown
		}
		for ; !unseen.After(shown); unseen = unseen.Add(time.Minute) {
			for _, w := range windows {
				if w.startsAt(unseen) {
					end = max(end, i+w.minutes)
				}
			}
		}
		isOpen[i] = i < end || len(windows) == 0
	}
	return isOpen
}

func TestAtAgreesWithWatchingTheClock(t *testing.T) {
	changes := [][2]string{
		{"Europe/Berlin", "2026-03-29 01:00"}, {"Europe/Berlin", "2026-10-25 01:00"},
		{"America/New_York", "2026-03-08 07:00"}, {"America/New_York", "2026-11-01 06:00"},
		{"Australia/Lord_Howe", "2026-10-03 15:30"}, {"Australia/Lord_Howe", "2026-04-04 15:00"},
		{"America/Santiago", "2026-09-06 04:00"}, {"America/Santiago", "2026-04-05 03:00"},
		{"Pacific/Apia", "2011-12-30 10:00"}, {"Antarctica/Troll", "2026-10-25 01:00"},
		{"Europe/Berlin", "2040-10-28 01:00"}, {"Europe/Berlin", "2041-01-01 00:00"},
	}
	anyDaily := rapid.Custom(func(t *rapid.T) daily {
		return daily{
			rapid.SampledFrom([]int{0, 15, 30, 45, 59}).Draw(t, "minute"),
			rapid.SampledFrom([]int{2, 1, 0, 23, 3, 12, -1}).Draw(t, "hour"),
			rapid.SampledFrom([]int{-1, 0, 6, 5}).Draw(t, "weekday"),
			rapid.SampledFrom([]int{1, 15, 30, 60, 90, 240, day, day + 60}).Draw(t, "minutes"),
		}
	})
	seeded.Check(t, func(t *rapid.T) {
		const change, span = 3 * day, 14 * day
		where := rapid.SampledFrom(changes).Draw(t, "change")
		minute := func(i int) time.Time { return utc(where[1]).Add(time.Duration(i-change) * time.Minute) }
		dailies := rapid.SliceOfN(anyDaily, 0, 3).Draw(t, "windows")
		var windows []v1alpha1.Window
		for _, d := range dailies {
			windows = append(windows, d.window())
		}
		_, zone := compile(t, where[0], nil, nil)
		isOpen := watchClock(minute(0), span, zone, dailies)
		var freezes []v1alpha1.Freeze
		for range rapid.IntRange(0, 3).Draw(t, "freezes") {
			start := change + 15*rapid.IntRange(-96, 96).Draw(t, "start")
			end := start + 15*rapid.IntRange(1, 96).Draw(t, "length")
			freezes = append(freezes, v1alpha1.Freeze{Start: metav1.NewTime(minute(start)), End: metav1.NewTime(minute(end))})
			clear(isOpen[start:end])
		}
		calendar, _ := compile(t, where[0], windows, freezes)
		for _, offset := range rapid.SliceOfN(rapid.IntRange(-day, day), 20, 20).Draw(t, "moments") {
			i := change + offset
			got := calendar.At(minute(i).Add(time.Duration(i%60)*time.Second), zone)
			flip := slices.Index(isOpen[i:], !isOpen[i])
			switch {
			case got.Open != isOpen[i] || got.Open != (got.Reason == ""):
				t.Fatalf("at %s: got %v, want Open %t", minute(i), got, isOpen[i])
			case flip >= 0 && !got.Until.Equal(minute(i+flip)):
				t.Fatalf("at %s: got %v, want Until %s", minute(i), got, minute(i+flip))
			case flip < 0 && len(windows) > 0 && got.Until.Before(minute(span)):
				t.Fatalf("at %s: got %v, want no change before %s", minute(i), got, minute(span))
			}
		}
	})
}
