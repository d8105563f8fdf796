package site

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Kinds are some kinds of custom resources.
type Kinds = sets.Set[schema.GroupKind]

// NewKinds returns the custom kinds that w brings to its folder without their CRDs. A cluster
// serves those that the folder has already, wherever it got them.
func NewKinds(w *draft.Write, get blob.Getter) (Kinds, error) {
	brought, served := Kinds{}, Kinds{}
	collect := func(into Kinds) func(summary.File) {
		return func(f summary.File) {
			for _, o := range f.Objects {
				if _, builtIn := manifest.Scope(o.ID.Group, o.ID.Kind); !builtIn {
					into.Insert(schema.GroupKind{Group: o.ID.Group, Kind: o.ID.Kind})
				}
				if crd := o.Definition; crd != nil {
					served.Insert(schema.GroupKind{Group: crd.Group, Kind: crd.Kind})
				}
			}
		}
	}
	if err := summarizeFolder(get, w.Output, collect(brought)); err != nil || len(brought) == 0 {
		return nil, err
	}
	err := summarizeFolder(get, w.Base.Files, collect(served))
	return brought.Difference(served), err
}

// Definitions returns what holds a draft until a commit has the CRDs of its new kinds, as far as
// drafts of others have those. others are all the other packages of its site.
func Definitions(kinds Kinds, l *ledger.Ledger, others []Other, get blob.Getter) (handovers []Handover, _ error) {
	for _, other := range others {
		crds := objects{}
		err := summarizeFolder(get, other.later(l), func(f summary.File) {
			for _, o := range f.Objects {
				if crd := o.Definition; crd != nil && kinds.Has(schema.GroupKind{Group: crd.Group, Kind: crd.Kind}) {
					crds[o.ID.Key()] = o.ID
				}
			}
		})
		if err != nil {
			return nil, err
		}
		if len(crds) > 0 {
			handovers = append(handovers, Handover{taker: other, objects: crds, site: pathsOf(others), borrowed: true})
		}
	}
	return handovers, nil
}

func pathsOf(others []Other) (paths []string) {
	for _, other := range others {
		paths = append(paths, other.Path)
	}
	return paths
}

// awaitedLoan words the wait for o, which may be nobody, to publish objects that another package needs.
func (o Other) awaitedLoan(names []string) string {
	if o.Hydration == "" {
		return fmt.Sprintf("needs %s, which no package of its site has", list(names))
	}
	return fmt.Sprintf("needs %s, and is not published before Hydration %s brings that to %q: "+
		"approve that one's draft, or suspend it", list(names), o.Hydration, o.Path)
}
