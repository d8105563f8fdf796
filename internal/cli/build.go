package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// stamp overrides the module's version:
//
//	go build -ldflags "-X github.com/sluice-gitops/sluice/internal/cli.stamp=v1.2.3"
var stamp string

// buildInfo describes a build.
type buildInfo struct {
	// Version is "devel" if neither the linker nor the go command gave one.
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	// Modified is true if the checkout had changes that Commit lacks.
	Modified bool   `json:"modified,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// thisBuild describes the running program.
func thisBuild() buildInfo {
	build, _ := debug.ReadBuildInfo()
	return describeBuild(stamp, cmp.Or(build, &debug.BuildInfo{}))
}

func describeBuild(stamp string, build *debug.BuildInfo) buildInfo {
	info := buildInfo{
		Version: cmp.Or(stamp, strings.Trim(build.Main.Version, "()"), "devel"),
		Go:      runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, setting := range build.Settings {
		switch setting.Key {
		case "vcs.revision":
			info.Commit = setting.Value
		case "vcs.modified":
			info.Modified = setting.Value == "true"
		}
	}
	return info
}

func (i buildInfo) String() string {
	source := ""
	if i.Modified {
		source = fmt.Sprintf("commit %.12s with changes, ", i.Commit)
	} else if i.Commit != "" {
		source = fmt.Sprintf("commit %.12s, ", i.Commit)
	}
	return fmt.Sprintf("%s (%s%s, %s)", i.Version, source, i.Go, i.Platform)
}
