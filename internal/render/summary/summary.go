// Package summary remembers what the objects of a stored file are, by the file's digest. Drafting, validation and the
// comparison of a site's packages all ask about the same files, and parsing YAML costs more than any of their questions.
package summary

import (
	"strings"

	"golang.org/x/sync/singleflight"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// File is the summary of a YAML or JSON file. All sites share it, so it must not be changed.
type File struct {
	// Size is in bytes.
	Size int
	// Broken is set if the file does not parse. It then has no objects.
	Broken bool
	// Objects leaves out those that are local configuration.
	Objects []Object
}

// Object is the summary of one object.
type Object struct {
	ID      manifest.ID
	Version string
	// Digest is that of the content, whatever the comments and the file.
	Digest string
	// Index is the object's place among those that Parse returns.
	Index int
	// Definition is nil unless the object is a CustomResourceDefinition.
	Definition *Definition
	// Encrypted is set for a Secret that Sluice has encrypted.
	Encrypted bool
	// These are the answers of the functions of the same names in package hook.
	IsKept, IsProtected, Lasts, MustStay, RunsOnce bool
	Handling
}

// Definition is the summary of a CustomResourceDefinition.
type Definition struct {
	manifest.CRD
	// Digest leaves out the labels and annotations, in which the CRDs of sites often differ.
	Digest string
	// Size is that of its YAML document, in bytes.
	Size int
}

// maxParsedBytes bounds the text of the files whose nodes are kept. The nodes take about 25 times as much.
const maxParsedBytes = 256 << 10

var (
	// summaries counts one for each file and one for each object. Its budget comes to about 35 MiB.
	summaries = lru.New[File](150_000, 0)
	// parsed has to last only from a file's summary to its validation, in the same pass.
	parsed = lru.New[[]*manifest.Object](maxParsedBytes, 0)
	// flights lets the sites that meet megabytes of new CRDs at one moment share the work.
	flights singleflight.Group
)

// Of returns the summary of the file that digest names. It fails only if get does.
func Of(get blob.Getter, name, digest string) (File, error) {
	if f, ok := summaries.Get(digest); ok {
		return f, nil
	}
	// Each caller reads for itself, since one site's getter can lack what another's has.
	data, err := get(digest)
	if err != nil {
		return File{}, err
	}
	shared, _, _ := flights.Do(digest, func() (any, error) {
		objects, err := parse(name, digest, data)
		f := File{Size: len(data), Broken: err != nil, Objects: summarize(objects)}
		summaries.Add(digest, f, 1+len(f.Objects))
		return f, nil
	})
	return shared.(File), nil
}

// Parse returns the objects of a file in full, and none if it is broken. All sites share them, so they must not be changed.
func Parse(get blob.Getter, name, digest string) ([]*manifest.Object, error) {
	if objects, ok := parsed.Get(digest + name); ok {
		return objects, nil
	}
	data, err := get(digest)
	if err != nil {
		return nil, err
	}
	objects, _ := parse(name, digest, data) // Of says whether it is broken.
	return objects, nil
}

func parse(name, digest string, data []byte) ([]*manifest.Object, error) {
	file, err := manifest.Read(name, data)
	// A larger file would only push out the others, and then itself.
	if len(file.Objects) > 0 && len(data) <= maxParsedBytes {
		parsed.Add(digest+name, file.Objects, len(data))
	}
	return file.Objects, err
}

func summarize(objects []*manifest.Object) []Object {
	found := make([]Object, 0, len(objects))
	for i, o := range objects {
		if o.IsLocalConfig() {
			continue
		}
		s := Object{
			ID: o.ID(), Version: strings.TrimPrefix(o.APIVersion(), o.Group()+"/"), Digest: Digest(o.Node), Index: i,
			IsKept: hook.IsKept(o), IsProtected: hook.IsProtected(o), Lasts: hook.Lasts(o), MustStay: hook.MustStay(o),
			RunsOnce: hook.RunsOnce(o), Encrypted: sops.IsOwn(o), Handling: handlingOf(o),
		}
		for _, crd := range manifest.CRDsIn([]*manifest.Object{o}) {
			s.Definition = &Definition{CRD: crd, Digest: Digest(WithoutLabels(o).Node), Size: o.Origin.Size}
		}
		found = append(found, s)
	}
	return found
}
