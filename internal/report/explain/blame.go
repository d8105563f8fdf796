package explain

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// depths are how far back blame searches, in turn. Most edits are recent, and a fleet's history is large.
var depths = []int{4, 32, 256}

// Version is a folder at one commit.
type Version struct {
	Commit, Author string
	Time           time.Time
	// Tree is the same for the same Files, which include the lock.
	Tree  string
	Files tree.Files
}

// blame finds the commit of each field that people have changed. The folder's
// last edit may well be of another field.
func (t *tracing) blame() {
	last := len(t.steps) - 1
	open := slices.DeleteFunc(slices.Clone(t.chains), func(c *chain) bool { return !c.changesAt(last) })
	for _, depth := range depths {
		if len(open) == 0 {
			return
		}
		history, whole, err := t.History(depth)
		if err != nil {
			t.warnf("the commit of an edit is unknown: %v", err)
			return
		}
		open = t.search(history, open)
		if whole {
			break
		}
	}
	if len(open) > 0 {
		t.warnf("the commit of an edit is unknown: none of the last %d at this path makes that change and leaves %s alone",
			depths[len(depths)-1], lock.FileName)
	}
}

// search gives each chain the newest commit that changed its field to what it is
// now, and returns those for which there is none.
func (t *tracing) search(history []Version, open []*chain) []*chain {
	last := len(t.steps) - 1
	o := cmp.Or(t.lineage[last], t.lineage[last-1])
	// A later blueprint may have moved the object to another namespace.
	anywhere := query{Group: o.Group(), Kind: o.Kind(), Name: o.Name()}
	movable := t.lineage[last] != nil && t.lineage[last-1] != nil && len(anywhere.among(t.steps[last].objects)) == 1
	objectIn := func(v Version) (_ *manifest.Object, readable bool) {
		objects, err := manifest.Objects(v.Files)
		if found := anywhere.among(objects); movable && len(found) == 1 {
			return found[0], true
		}
		return withID(o, objects), err == nil
	}
	for i := 0; i+1 < len(history) && len(open) > 0; i++ {
		commit, parent := history[i], history[i+1]
		// Each of Sluice's own commits writes the lock.
		if commit.Tree == parent.Tree || !bytes.Equal(commit.Files[lock.FileName], parent.Files[lock.FileName]) {
			continue
		}
		is, readable := objectIn(commit)
		was, wasReadable := objectIn(parent)
		// A commit that mends a broken file has not made all of its values.
		for j := i + 2; !wasReadable && j < len(history); j++ {
			was, wasReadable = objectIn(history[j])
		}
		open = slices.DeleteFunc(open, func(c *chain) bool {
			if readable && wasReadable && sameValue(c.path.in(is), c.nodes[last]) && !sameValue(c.path.in(was), c.nodes[last]) {
				c.edit = &commit
			}
			return c.edit != nil
		})
	}
	return open
}
