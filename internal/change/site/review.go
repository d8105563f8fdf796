package site

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Other is a Neighbour with what it means to change.
type Other struct {
	Path string
	// Hydration is the name of the one that can bring objects there, if any.
	Hydration string
	// Draft is nil unless one waits.
	Draft *draft.Draft
	// Refused is the listing that it would draft, but for a duplicate object.
	Refused string
	// Had is the listing that it had in the commit which a rollback goes back to, if any.
	Had string
	// Unanswered is set while it is not known what it wants.
	Unanswered bool
	// Yields is set if Draft gives way where both drafts bring an object.
	Yields bool
}

// maxPath is the API's limit. A folder that a person made can pass it.
const maxPath = 1024

// Overlap is a v1alpha1.Overlap with the words for it.
type Overlap struct {
	v1alpha1.Overlap
	Note string
}

func (o Other) overlap(kind v1alpha1.OverlapType, note string) Overlap {
	return Overlap{v1alpha1.Overlap{Path: text.Line(o.Path, maxPath), Type: kind}, note}
}

// Review holds a draft that brings an object which another package keeps, or
// brings too, and returns that overlap with the error. Otherwise it returns the objects
// that change packages. An object that the draft's folder already has is never held
// against it.
func Review(d *draft.Draft, l *ledger.Ledger, others []Other, get blob.Getter) (overlaps []Overlap, err error) {
	if len(others) == 0 {
		return nil, nil
	}
	added, dropped, err := delta(d, get)
	if err != nil {
		return nil, err
	}
	taken := objects{}
	for _, other := range others {
		if _, touched := d.Result(other.Path); touched {
			continue
		}
		takes, err := other.compare(added, l, get)
		if err != nil {
			return nil, err
		}
		gives, err := other.compare(dropped, l, get)
		if err != nil {
			return nil, err
		}
		if names := takes.kept(); len(names) > 0 {
			note := fmt.Sprintf("%q already has %s", other.Path, list(names))
			return duplicate(other.overlap(v1alpha1.OverlapKeeps, note), other.keptFiles(added, l, get))
		} else if names = takes.coming(); len(names) > 0 && !other.Yields {
			note := fmt.Sprintf("the draft for %q also has %s", other.Path, list(names))
			return duplicate(other.overlap(v1alpha1.OverlapBrings, note), nil)
		}
		if names := takes.going(); len(names) > 0 {
			note := fmt.Sprintf("it takes %s from %q, and is not published before the draft that gives that up", list(names), other.Path)
			overlaps = append(overlaps, other.overlap(v1alpha1.OverlapGivesUp, note))
		}
		if names := gives.coming(); len(names) > 0 {
			overlaps = append(overlaps, other.overlap(v1alpha1.OverlapTakes, "it "+other.awaited(names)))
		}
		maps.Copy(taken, gives.later)
	}
	return append(slices.Compact(overlaps), refusals(dropped, taken, others, get)...), nil
}

// refusals returns the held packages that want an object which no other takes.
func refusals(dropped, taken objects, others []Other, get blob.Getter) (overlaps []Overlap) {
	for _, other := range others {
		wanted, _ := dropped.in(get, other.Refused) // A note is no reason to fail: the Repository holds the draft.
		if names := wanted.names(taken.lacks); len(names) > 0 {
			overlaps = append(overlaps, other.overlap(v1alpha1.OverlapTakes, "it "+other.awaited(names)))
		}
	}
	return overlaps
}

func list(names []string) string { return text.Names(names, len(names)) }

// keptFiles returns the paths of the files in which o has some of the objects only so that no agent prunes them.
func (o Other) keptFiles(some objects, l *ledger.Ledger, get blob.Getter) (paths []string) {
	files, _ := get.Listing(Files(l, o.Path)) // The comparison has just read it all.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !draft.IsKept(l.Folder(o.Path), name) {
			continue
		}
		_ = each(get, blob.Listing{name: files[name]}, nil, func(id manifest.ID) {
			if some.has(id.Key()) {
				paths = append(paths, o.Path+"/"+name)
			}
		})
	}
	return slices.Compact(paths)
}

func duplicate(o Overlap, keptFiles []string) ([]Overlap, error) {
	if len(keptFiles) > 0 {
		return []Overlap{o}, problem.Stall(v1alpha1.DuplicateObjectReason,
			"%s, and a site can have an object only once: that package has given it up, and it stays in Git so that no agent prunes it: "+
				"once the cluster has synced that version, delete %s in Git", o.Note, list(keptFiles))
	}
	return []Overlap{o}, problem.Stall(v1alpha1.DuplicateObjectReason,
		"%s, and a site can have an object only once: take it out of one package; "+
			"or, if different clusters sync the two, set downstream.site to the folder that this one's cluster syncs", o.Note)
}

// Clashes reports whether d brings an object that one of the listings has.
func Clashes(d *draft.Draft, listings []string, get blob.Getter) (bool, error) {
	if d.Write == nil || len(listings) == 0 {
		return false, nil
	}
	added, err := only(get, d.Write.Output, d.Write.Base.Files)
	if err != nil {
		return false, err
	}
	for _, listing := range listings {
		if found, err := added.in(get, listing); err != nil || len(found) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// delta returns the objects that d brings to its folder, and those that it gives up.
func delta(d *draft.Draft, get blob.Getter) (added, dropped objects, err error) {
	var before, after string
	if d.Write != nil {
		before, after = d.Write.Base.Files, d.Write.Output
	}
	if added, err = only(get, after, before); err != nil {
		return nil, nil, err
	}
	if before == "" && len(d.Leave) > 0 && !d.Orphan {
		before = d.Leave[0].Base.Files
	}
	dropped, err = only(get, before, after)
	return added, dropped, err
}

// comparison holds those of some objects that another package has in Git, and
// those that it will have once its draft is published.
type comparison struct{ now, later objects }

func (o Other) compare(some objects, l *ledger.Ledger, get blob.Getter) (c comparison, err error) {
	if c.now, err = some.in(get, Files(l, o.Path)); err != nil {
		return c, err
	}
	c.later = c.now
	if listing := o.later(l); listing != Files(l, o.Path) {
		c.later, err = some.in(get, listing)
	}
	return c, err
}

// later returns the listing that o has once its draft is published, or "".
func (o Other) later(l *ledger.Ledger) string {
	if o.Draft != nil {
		if listing, touched := o.Draft.Result(o.Path); touched {
			return listing
		}
	}
	return Files(l, o.Path)
}

func (c comparison) kept() []string   { return c.now.names(c.later.has) }
func (c comparison) going() []string  { return c.now.names(c.later.lacks) }
func (c comparison) coming() []string { return c.later.names(c.now.lacks) }

// Files returns the listing that a cluster reads at a path, or "".
func Files(l *ledger.Ledger, path string) string {
	if f := l.Folder(path); f != nil && (f.Lock == nil || f.Lock.PublishedAs == "") {
		return f.Files
	}
	return ""
}
