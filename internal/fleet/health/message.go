package health

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	maxMessageLength = 512
	// maxScanned is the most that a condition's message holds.
	maxScanned = 32 << 10

	duration  = `(?:[0-9]+(?:\.[0-9]+)?(?:ns|µs|us|ms|s|m|h))+\b`
	timestamp = `[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]{8,}(?:Z| ?[+-][0-9:]{4,5}(?: [A-Z]{3,5})?)?`
)

var (
	timing = regexp.MustCompile(
		`(?:, retrying in|, next (?:run|try) in| with a timeout of| after| in) ` + duration +
			`|(?: at| since)? ?` + timestamp + `| at [0-9]{1,2}:[0-9]{2}[AP]M`)
	// unready finds Flux's list of objects that failed a health check.
	unready = regexp.MustCompile(`\[\S+ status: '.*\]`)
)

// Message makes another controller's message one bounded line. It drops times
// and durations and sorts objects, so that each retry of one failure reads the
// same.
func Message(message string) string {
	message = timing.ReplaceAllString(message[:min(len(message), maxScanned)], "")
	message = text.HideLogins(message)
	message = unready.ReplaceAllStringFunc(message, func(list string) string {
		objects := strings.Split(list[1:len(list)-1], ", ")
		if slices.ContainsFunc(objects, func(s string) bool { return !strings.Contains(s, " status: '") }) {
			return list // a comma of another kind
		}
		slices.Sort(objects)
		return "[" + strings.Join(objects, ", ") + "]"
	})
	return text.Line(message, maxMessageLength)
}
