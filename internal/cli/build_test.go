package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestStampComesBeforeBuildInfo(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		stamp, module string
		settings      []debug.BuildSetting
		want          string
	}{
		{want: "devel (go"},
		{module: "(devel)", want: "devel (go"},
		{module: "v0.3.0", settings: checkout[:1], want: "v0.3.0 (commit 0123456789ab, go"},
		{stamp: "v1.0.0", module: "v0.3.0", settings: checkout, want: "v1.0.0 (commit 0123456789ab with changes, go"},
	} {
		got := describeBuild(c.stamp, &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}).String()
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want it to start with %q", got, c.want)
		}
	}
}
