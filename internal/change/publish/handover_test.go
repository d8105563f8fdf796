package publish

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// handing is a site whose packages have one ConfigMap for each letter.
type handing struct {
	blobs    blob.Set
	ledger   *ledger.Ledger
	before   []string
	approved []Change
}

func (h *handing) listing(letters string) string {
	files := tree.Files{}
	for _, letter := range letters {
		files[string(letter)+".yaml"] = fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: o%c}\n", letter)
	}
	return h.blobs.AddFiles(files)
}

// newHanding takes each package's wish as a state and letters. The states are
// approved (+), not approved (?), approved but stale (~), refused (!), unanswered (*),
// moved to another site (>) and unchanged (-).
func newHanding(before, wishes []string) (*handing, error) {
	h := &handing{blobs: blob.Set{}, ledger: &ledger.Ledger{}, before: before}
	get := h.blobs.Over(nil)
	var paths []string
	var others []site.Other
	for i, letters := range before {
		paths = append(paths, fmt.Sprint("s/", i))
		h.ledger.Folders = append(h.ledger.Folders, &ledger.Folder{Path: paths[i], Files: h.listing(letters), Lock: &lock.Stamp{}})
		base, output := h.ledger.Folders[i].Version(), h.listing(wishes[i][1:])
		other := site.Other{Path: paths[i], Hydration: fmt.Sprint("h", i), Unanswered: wishes[i][0] == '*'}
		switch wishes[i][0] {
		case '+', '?':
			other.Draft = &draft.Draft{Write: &draft.Write{Path: paths[i], Base: base, Output: output}}
		case '~':
			other.Draft = &draft.Draft{Write: &draft.Write{Path: paths[i], Output: output}}
		case '>':
			other.Draft = &draft.Draft{
				Write: &draft.Write{Path: "t/moved", Output: output}, Leave: []draft.Leave{{Path: paths[i], Base: base}},
			}
		case '!':
			other.Refused = output
		}
		others = append(others, other)
	}
	for i, own := range others {
		if !strings.ContainsAny(wishes[i], "+~>") {
			continue
		}
		c := Change{Draft: own.Draft, Digest: wishes[i][1:], To: v1alpha1.Downstream{Package: own.Draft.Write.Path}}
		if c.Leave == nil {
			c.Neighbours = paths
		}
		for _, from := range site.Sources(c.Draft, c.To) {
			departure, err := site.Departing(c.Draft, c.To, from, h.ledger, get)
			if err != nil {
				return nil, err
			}
			handovers, err := departure.Handovers(h.ledger, slices.Delete(slices.Clone(others), i, i+1), get)
			if err != nil {
				return nil, err
			}
			c.Handovers = append(c.Handovers, handovers...)
		}
		h.approved = append(h.approved, c)
	}
	return h, nil
}

// build returns the site's packages after a commit of changes.
func (h *handing) build(changes []Change) ([]string, Batch, error) {
	batch, err := Build(gittree.Snapshot{}, Remote{}, h.ledger, changes, h.blobs.Over(nil), gittree.Author{})
	after := slices.Clone(h.before)
	for i := range after {
		for _, c := range batch.Changes {
			if listing, touched := c.Result(fmt.Sprint("s/", i)); touched && listing == "" {
				after[i] = ""
			} else if touched {
				after[i] = c.Digest
			}
		}
	}
	return after, batch, err
}

func TestGiverOnlyGoesWithItsTaker(t *testing.T) {
	for name, c := range map[string]struct{ before, wishes, want, held string }{
		"both are approved":          {"ax,b", "+a,+bx", "a,bx", ""},
		"the taker is not approved":  {"ax,b", "+a,?bx", "ax,b", "approve that draft too, or suspend"},
		"the taker no longer fits":   {"ax,b", "+a,~bx", "ax,b", "Hydration h1"},
		"the taker has a duplicate":  {"ax,b,c", "+a,+bcx,-", "ax,b,c", "Hydration h1"},
		"the taker is held in turn":  {"ax,by,c", "+a,+bx,?cy", "ax,by,c", "Hydration h2"},
		"the taker was refused":      {"ax,b,c", "+a,!bcx,-", "ax,b,c", "held by a duplicate"},
		"refused over another thing": {"ax,b,c", "+a,!bc,-", "a,b,c", ""},
		"one of two takers goes":     {"ax,b,c", "+a,+bx,!cx", "a,bx,c", ""},
		"nobody wants it":            {"ax,b", "+a,?by", "a,b", ""},
		"Git has it twice":           {"ax,bx", "+a,?bxy", "a,bx", ""},
		"a neighbour is behind":      {"ax,b", "+a,*", "ax,b", "has said whether"},
		"but nothing is dropped":     {"a,b", "+ax,*", "ax,b", ""},
		"the giver leaves the site":  {"ax,b", ">ax,?bx", "ax,b", "Hydration h1"},
		"and the taker goes too":     {"ax,b", ">ax,+bx", ",bx", ""},
	} {
		h, err := newHanding(strings.Split(c.before, ","), strings.Split(c.wishes, ","))
		if err != nil {
			t.Fatal(err)
		}
		got, batch, err := h.build(h.approved)
		held := strings.Join(batch.Held, "\n")
		if err != nil || strings.Join(got, ",") != c.want || batch.Incomplete || !strings.Contains(held, c.held) ||
			c.held == "" && held != "" {
			t.Errorf("%s: got %q, held %q, incomplete %t and %v", name, got, held, batch.Incomplete, err)
		}
	}
}

func TestPartsKeepAGiverWithItsTaker(t *testing.T) {
	h, err := newHanding([]string{"ax", "b", "c"}, []string{"+a", "+by", "+cx"})
	if err != nil {
		t.Fatal(err)
	}
	var turns []string
	for refusals := range 3 {
		got, _, err := h.build(slices.Concat(Part(Groups(h.approved), refusals)...))
		if err != nil {
			t.Fatal(err)
		}
		turns = append(turns, strings.Join(got, ","))
	}
	if want := []string{"a,by,cx", "a,b,cx", "ax,by,c"}; !slices.Equal(turns, want) {
		t.Errorf("got %q, want %q", turns, want)
	}
}

func TestNoCommitPrunesAnObjectThatIsWanted(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		before, wishes := make([]string, 4), make([]string, 4)
		for i := range wishes {
			wishes[i] = rapid.SampledFrom([]string{"+", "+", "+", "?", "~", "!"}).Draw(t, "state")
		}
		for _, letter := range "abcde" {
			before[rapid.IntRange(0, 3).Draw(t, "holder")] += string(letter)
			for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, 3), 0, 2, rapid.ID).Draw(t, "wanted by") {
				wishes[i] += string(letter)
			}
		}
		h, err := newHanding(before, wishes)
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := h.build(Part(h.approved, rapid.IntRange(0, 6).Draw(t, "refusals")))
		for letter := range strings.SplitSeq("abcde", "") {
			n := strings.Count(strings.Join(got, ""), letter)
			if err != nil || n > 1 || n == 0 && strings.Contains(strings.Join(wishes, ""), letter) {
				t.Fatalf("%q with %q gave %q and %v", before, wishes, got, err)
			}
		}
	})
}
