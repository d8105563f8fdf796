package draft

import (
	"context"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

const kptfileName = "Kptfile"

// takeOver returns the content for a kpt package that Porch or kpt rendered in
// place. People and controllers edit such packages, so what it deploys stands,
// and whatever differs from the render becomes an edit.
func (d *decider) takeOver(p *proposal, here *ledger.Folder, found tree.Files, c content) (content, error) {
	if name := steering(found); name != "" {
		return c, problem.Stall(v1alpha1.FolderEditedReason,
			"the kpt package %q cannot be taken over as it is: without its %q, which Sluice does not keep, "+
				"Flux may rename, add or prune objects: in Git, replace that file and the manifests "+
				"with the objects that Flux builds from them; or set driftPolicy to revert", here.Path, name)
	}
	ours, err := d.get.Files(c.render)
	if err != nil {
		return c, err
	}
	theirs, err := deployed(found)
	if err != nil {
		return c, problem.Stall(v1alpha1.FolderEditedReason,
			"the kpt package %q cannot be taken over as it is: %w: fix that in Git, or set driftPolicy to revert", here.Path, err)
	} else if len(theirs) == 0 {
		return c, nil
	}
	names := differing(theirs, ours)
	from, wanted := originOf(found), d.Want.Inputs.Blueprint
	need, because := v1alpha1.NeedsPerson, "it takes over a kpt package"
	switch list := text.Line(text.Names(names, len(names)), 1000); {
	case len(names) == 0:
		because += " and changes none of its objects"
	case !from.is(wanted):
		// Kept as edits, the differences would hide the upgrade for good.
		need = v1alpha1.NeedsAllowDeletions
		because += " that was made from " + from.String() + ", and replaces or removes " + list +
			", edits included: to keep those, name that revision first"
	default:
		because += " and changes none of its objects, keeping as edits what differs from the render: " + list
		if from.commit != "" && from.commit != wanted.Commit {
			because += ", which may be the blueprint's changes since commit " + text.Line(blob.Short(from.commit, 12), 64)
		}
		c.output = d.blobs.AddFiles(preferring(ours, theirs))
	}
	p.need(need, because)
	return c, nil
}

// deployed returns what a cluster takes from a rendered package, as Sluice would
// publish it: the package is rendered again, with no function. A cluster does
// not know .krmignore.
func deployed(found tree.Files) (tree.Files, error) {
	files := maps.Clone(found)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !manifest.HasExtension(name) || isKustomization(name) })
	objects, err := manifest.Objects(files)
	if err != nil || !slices.ContainsFunc(objects, isDeployed) {
		return nil, err
	}
	files[kptfileName] = []byte("apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: deployed}\n")
	blueprint, err := render.NewEngine().Load(render.Source{Files: files, Dir: "."})
	if err != nil {
		return nil, err
	}
	output, err := blueprint.Render(context.Background(), render.Variant{})
	return output.Files, err
}

// differing names the objects that two published folders do not have alike.
func differing(a, b tree.Files) []string {
	inA, inB := objectsOf(a), objectsOf(b)
	var names []string
	for _, objects := range []map[manifest.ID]any{inA, inB} {
		for id := range objects {
			if !reflect.DeepEqual(inA[id], inB[id]) {
				names = append(names, id.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// preferring returns theirs, with our layout of each file that has the same objects.
func preferring(ours, theirs tree.Files) tree.Files {
	files := maps.Clone(theirs)
	for name, data := range ours {
		if theirs[name] != nil && len(differing(tree.Files{name: data}, tree.Files{name: theirs[name]})) == 0 {
			files[name] = data
		}
	}
	return files
}

// origin is a Kptfile's upstreamLock. It is empty if there is none.
type origin struct{ directory, ref, commit string }

func originOf(found tree.Files) origin {
	file, err := manifest.Read(kptfileName, found[kptfileName])
	if err != nil || len(file.Objects) == 0 {
		return origin{}
	}
	git := manifest.Get(file.Objects[0].Node, "upstreamLock", "git")
	return origin{strings.Trim(manifest.Text(git, "directory"), "/"), manifest.Text(git, "ref"), manifest.Text(git, "commit")}
}

func (o origin) String() string { return text.Line(o.directory+"@"+o.ref, 200) }

var versionName = regexp.MustCompile(`^v\d`)

// is reports whether nothing shows the package to be of another blueprint or
// revision. A server's address proves nothing: it differs by who looks.
func (o origin) is(b lock.Blueprint) bool {
	name := path.Base(path.Join(b.Directory, b.Package))
	switch {
	case o.directory != "" && o.directory != "." && path.Base(o.directory) != name:
		return false
	case o.ref == "", o.commit != "" && o.commit == b.Commit:
		return true
	case b.Revision == "":
		return !versionName.MatchString(path.Base(o.ref))
	}
	return path.Base(o.ref) == path.Base(b.Revision)
}
