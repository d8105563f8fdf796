package draft

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Filled names the files and inputs that hold something, for the lock.
func Filled(files []usable.File, inputs []recipe.Input) []string {
	// Two versions of a subchart have files of one name.
	filled, unusable := []string{}, map[string]bool{}
	add := func(name string, state usable.State) {
		filled = append(filled, name)
		unusable[name] = unusable[name] || state != usable.Filled
	}
	for _, file := range files {
		add(file.Name, file.State)
	}
	for _, in := range inputs {
		add(in.Name(), in.State)
	}
	filled = slices.DeleteFunc(filled, func(name string) bool { return unusable[name] })
	slices.Sort(filled)
	return slices.Compact(filled)
}

// past is what Git says of a file or an input that holds nothing usable now.
type past int

const (
	heldNothing past = iota
	heldSomething
	unknown
)

// checkEmptied holds a change that comes with a file or an input which held
// something when local was published, and holds nothing usable now. Where Git
// does not say whether it did, the change takes a person.
func (d *decider) checkEmptied(p *proposal, local *ledger.Folder, next string) error {
	files := slices.DeleteFunc(slices.Clone(d.Want.Files), func(f usable.File) bool { return f.State == usable.Filled })
	inputs := slices.DeleteFunc(slices.Clone(d.Want.Judged), func(in recipe.Input) bool { return in.State == usable.Filled })
	if len(files)+len(inputs) == 0 {
		return nil
	}
	if base, _ := d.base(local); next == base || next == local.Files {
		return nil // The inputs change nothing in Git.
	}
	l, err := ReadLock(local, d.get)
	if err != nil {
		return err
	}
	vanished, err := d.vanished(local, l, next)
	if err != nil {
		return err
	}

	var emptied, doubtful, ways []string
	note := func(was past, name string, state usable.State, wayOn string) {
		switch was {
		case heldSomething:
			emptied = append(emptied, fmt.Sprintf("%s held something, and now %s", text.Line(name, 300), state))
			ways = append(ways, wayOn)
		case unknown:
			doubtful = append(doubtful, text.Line(name, 300))
		}
	}
	for _, file := range files {
		note(pastOfFile(file, &l.Inputs, &d.Want.Inputs, vanished), file.Name, file.State, "delete the file from the blueprint")
	}
	for _, in := range inputs {
		note(pastOfInput(in, &l.Inputs, &d.Want.Inputs), in.Name(), in.State, remedy(in))
	}
	switch {
	case len(emptied) > 1:
		return problem.Stall(v1alpha1.EmptiedReason,
			"%s (the first of %d): restore it, or if that is meant, %s", emptied[0], len(emptied), ways[0])
	case len(emptied) == 1:
		return problem.Stall(v1alpha1.EmptiedReason, "%s: restore it, or if that is meant, %s", emptied[0], ways[0])
	case len(doubtful) > 0:
		p.need(v1alpha1.NeedsPerson, "nothing usable is in "+text.Names(doubtful, len(doubtful))+
			", and the folder's lock does not say whether that is new")
	}
	return nil
}

func remedy(in recipe.Input) string {
	switch {
	case in.Values:
		return "remove it from helm.valuesFrom"
	case in.Key != "":
		return "delete the key, or remove the injector"
	}
	return "remove the injector"
}

// vanished returns the files of local's last publication that the render next
// lacks. They are needed only for a lock that has no list of what was filled.
func (d *decider) vanished(local *ledger.Folder, l *lock.Lock, next string) ([]string, error) {
	if l.Inputs.Filled != nil {
		return nil, nil
	}
	before, err := d.get.Listing(l.Output)
	if errors.Is(err, blob.ErrMissing) {
		before, err = d.get.Listing(local.Files) // The folder was edited, and its history is gone.
	}
	if err != nil {
		return nil, err
	}
	after, err := d.get.Listing(next)
	if err != nil {
		return nil, err
	}
	var names []string
	for name := range before {
		// A blueprint that is published whole keeps the emptied file.
		if after[name] == "" || d.h.Spec.AsBlueprint != nil && after[name] != before[name] {
			names = append(names, name)
		}
	}
	return names, nil
}

func pastOfFile(file usable.File, was, is *lock.Inputs, vanished []string) past {
	listed := slices.Contains(was.Filled, file.Name)
	switch {
	case was.Blueprint.Digest == is.Blueprint.Digest:
		return heldNothing
	case listed && was.Blueprint.Package != is.Blueprint.Package:
		return unknown // Another package's file may only share its name.
	case listed:
		return heldSomething
	case was.Filled != nil:
		return heldNothing
	}
	// The lock has no list, so the published files are the only evidence.
	switch {
	case slices.ContainsFunc(vanished, func(name string) bool { return name == file.Name || render.Publishes(file.Name, name) }):
		return heldSomething
	case file.State == usable.ErrorPage && !file.HasObjects:
		return heldSomething
	case !file.HasObjects, len(is.Injected) < len(was.Injected):
		return unknown // Settings and local config leave no file of their own.
	}
	return heldNothing
}

// emptyDigests are what a lock records of an injected object without content,
// and of an empty layer of values.
var emptyDigests = []string{blob.SumJSON([]any{nil, nil}), blob.SumJSON([]any{struct{}{}, nil}), blob.Sum(nil)}

func pastOfInput(in recipe.Input, was, is *lock.Inputs) past {
	switch {
	case slices.Contains(was.Filled, in.Name()):
		return heldSomething
	case was.Filled != nil:
		return heldNothing
	}
	// The lock has no list, so the digests are the only evidence.
	changed := slices.ContainsFunc(was.Injected, func(old lock.Injected) bool {
		return old.Object == in.From.Object && !slices.Contains(is.Injected, old) && !slices.Contains(emptyDigests, old.Digest)
	})
	switch {
	case !changed, slices.Contains(was.Injected, in.From):
		return heldNothing
	case in.Values && was.Helm != nil && is.Helm != nil && was.Helm.Values == is.Helm.Values:
		return heldNothing // Only its comments have changed.
	case in.Key != "" && !in.Values && in.State != usable.ErrorPage:
		return unknown // The digest is of all keys together.
	}
	return heldSomething
}

// checkEmptiedEdit holds a folder in which a person has left a file of objects
// without any. A merge would take that for their removal, and keep it so.
func (d *decider) checkEmptiedEdit(local *ledger.Folder) error {
	before, err := d.get.Listing(local.Lock.Output)
	if errors.Is(err, blob.ErrMissing) {
		return nil // Without Git's history there is no merge either.
	} else if err != nil {
		return err
	}
	files, err := d.get.Files(local.Files)
	if err != nil {
		return err
	}
	for _, name := range files.Paths() {
		if before[name] == "" || before[name] == blob.Sum(files[name]) || !manifest.HasExtension(name) {
			continue
		}
		published, err := d.get(before[name])
		if err != nil {
			return err
		}
		// A file that does not parse has a message of its own.
		had, _ := manifest.Read(name, published)
		has, err := manifest.Read(name, files[name])
		if err == nil && len(had.Objects) > 0 && len(has.Objects) == 0 {
			return problem.Stall(v1alpha1.FolderEditedReason,
				"%s of %q was edited in Git, and now %s: restore it, or if that is meant, delete the file",
				name, local.Path, usable.Objects(files[name], 0))
		}
	}
	return nil
}
