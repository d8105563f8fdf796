package site

import (
	"errors"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

func namespaceNamed(name string) objects {
	id := manifest.ID{Kind: "Namespace", Name: name}
	return objects{id.Key(): id}
}

// ProvidesNamespace reports whether the package at path can leave a Namespace to one of the
// others. The package that has it in Git keeps it. Before that, the first to draft it does,
// unless another has a manifest of its own for it.
func ProvidesNamespace(name, path string, l *ledger.Ledger, others []Other, get blob.Getter) (bool, error) {
	namespace := namespaceNamed(name)
	if own, err := namespace.in(get, Files(l, path)); err != nil || len(own) > 0 {
		return false, err
	}
	for _, other := range others {
		if other.Path == path {
			continue
		}
		c, err := other.compare(namespace, l, get)
		if err != nil {
			return false, err
		}
		if len(c.kept()) > 0 || len(c.coming()) > 0 && !other.Yields {
			return true, nil
		}
		for _, listing := range []string{other.later(l), other.Refused} {
			if has, err := hasOwnManifest(namespace, listing, get); err != nil || has {
				return has, err
			}
		}
	}
	return false, nil
}

// hasOwnManifest reports whether a listing has the Namespace, and not from createNamespace.
func hasOwnManifest(namespace objects, listing string, get blob.Getter) (bool, error) {
	found, err := namespace.in(get, listing)
	if errors.Is(err, blob.ErrMissing) {
		return false, nil // Its Hydration stores it again, and that wakes its neighbours.
	} else if err != nil || len(found) == 0 {
		return false, err
	}
	files, err := get.Listing(listing)
	return files[render.NamespaceFile] == "", err
}

// Borrow returns what holds a draft until a commit has the Namespace in one of others, which
// are all the other packages of its site.
func Borrow(name string, l *ledger.Ledger, others []Other, get blob.Getter) (Handover, error) {
	h := Handover{objects: namespaceNamed(name), site: pathsOf(others), borrowed: true}
	for _, other := range others {
		wanted, err := other.wants(h.objects, l, get)
		if err != nil {
			return Handover{}, err
		} else if len(wanted) > 0 {
			h.taker = other
		}
	}
	return h, nil
}
