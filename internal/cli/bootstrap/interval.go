package bootstrap

import (
	"fmt"
	"time"
)

// pollsPerSecond is what a fleet may ask of its Git host. GitHub advises at most 15 reads a second
// for one repository, and each commit adds a clone for each cluster.
const pollsPerSecond = 10

// minutes returns the time between two of a cluster's polls. A registry takes one a minute from each.
func (s Sync) minutes() int {
	if s.FromRegistry() {
		return 1
	}
	const perMinute = pollsPerSecond * int(time.Minute/time.Second)
	return max(1, (s.Sites+perMinute-1)/perMinute)
}

func (s Sync) interval() string { return fmt.Sprint(s.minutes(), "m") }

// intervalNote says what a long interval means for a rollout. setting is where the tool has it.
func (s Sync) intervalNote(setting string) string {
	return fmt.Sprintf("For %d sites, %s %s, to spare the Git host. A health check's timeout must be well above that. "+
		"With spec.artifacts, every cluster can poll once a minute.", s.Sites, setting, s.interval())
}
