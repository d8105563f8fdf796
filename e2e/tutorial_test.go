//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// TestTutorial types what the page says, and wants to see what it shows.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/start/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	// What comes before is `make dev`, for which the test has a stack of its own.
	_, lessons, _ := strings.Cut(string(page), "\n## Describe three sites\n")
	steps := readSteps(lessons)
	if len(steps) == 0 {
		t.Fatal("the page has no commands after its set-up")
	}
	run(t, 0, func(w *world) {
		w.manager()
		w.must(w.AwaitRepositories(w.ctx))
		dir, env := t.TempDir(), w.terminal()
		for _, s := range steps {
			cmd := exec.CommandContext(w.ctx, "sh", "-ec", s.command)
			cmd.Dir, cmd.Env = dir, env
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("$ %s\n%s%v", s.command, out, err)
			}
			if s.checked && !shownAs(s.shown).Match(out) {
				t.Errorf("$ %s\n%s--- but the page shows\n%s", s.command, out, s.shown)
			}
		}
	})
}

// terminal returns the environment of a reader who has followed `make dev`.
func (w *world) terminal() []string {
	w.t.Helper()
	sluice, err := testbed.Sluice()
	w.must(err)
	kubectl, err := testbed.Kubectl()
	w.must(err)
	return []string{
		"PATH=" + filepath.Dir(sluice) + ":" + filepath.Dir(kubectl) + ":" + os.Getenv("PATH"),
		"KUBECONFIG=" + w.AdminKubeconfig,
		"HOME=" + w.t.TempDir(),
	}
}

// step is a whole sh block, or one command of a console block with its output.
type step struct {
	command, shown string
	checked        bool
}

var codeBlock = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```$")

func readSteps(page string) (steps []step) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			steps = append(steps, step{command: block[2]})
			continue
		}
		for line := range strings.Lines(block[2]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: strings.TrimSpace(command), checked: true})
			} else {
				steps[len(steps)-1].shown += line
			}
		}
	}
	return steps
}

// shownAs matches a whole output. "…" stands for a part of a line or, alone, for
// any lines. Columns may have any width, since what they hold varies.
func shownAs(shown string) *regexp.Regexp {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "…\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			words := strings.Fields(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
			pattern.WriteString(" *" + strings.Join(words, " +") + ` *\n`)
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`)
}
