package publish

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

func TestSubjectNamesWhatItRemoves(t *testing.T) {
	remove := func(path string) Change { return Change{Draft: &draft.Draft{Leave: []draft.Leave{{Path: path}}}} }
	write := func(blueprint string) Change {
		c := add("new", "")
		c.Write.Inputs.Blueprint = lock.Blueprint{Package: blueprint, Revision: "v2"}
		return c
	}
	orphan, move := remove("a/dns"), write("upf")
	orphan.Orphan = true
	move.Leave = []draft.Leave{{Path: "old"}}
	long := strings.Repeat("x", 90)
	for want, changes := range map[string][]Change{
		"Publish upf v2: add 2 folders":              {write("upf"), write("upf")},
		"Remove a/upf":                               {remove("a/upf")},
		"Remove a, b, c and 1 more":                  {remove("d"), remove("c"), remove("b"), remove("a")},
		"Publish upf v2: remove a/upf; add 1 folder": {write("upf"), remove("a/upf")},
		"Remove a/upf; orphan a/dns":                 {orphan, remove("a/upf")},
		"Publish upf v2: move old":                   {move},
		"Delete dns/v1":                              {{Draft: &draft.Draft{DeleteTags: map[string]string{"dns/v1": "1234"}}}},
		"Remove a" + long + " and 1 more":            {remove("a" + long), remove("b" + long)},
		"Remove a/upf; add 1 folder":                 {write(long), remove("a/upf")},
		"Remove a Approved-by: eve":                  {remove("a\nApproved-by: eve")},
	} {
		if got, _, _ := strings.Cut(message(changes, ""), "\n\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
