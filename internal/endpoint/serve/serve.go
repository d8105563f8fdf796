// Package serve hands the store's blobs to those who may read their subject. It
// holds the manager's read-only endpoint and its client.
//
// A request names no blob. It names one view of one object, and proves with a
// key that the caller has read that object. The answer is all that the view
// reaches, in one compressed stream.
package serve

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

const (
	// keyHeader is no part of the URL, which audit logs keep, and is not
	// Authorization, which the service proxy drops.
	keyHeader = "Sluice-Key"
	// markHeader tells the manager's answers from those of anything on the way.
	markHeader = "Sluice-Files"
)

// view is a part of an object that can be read.
type view string

const (
	catalogView   view = "catalog"
	packageView   view = "package"
	draftView     view = "draft"
	publishedView view = "published"
	planView      view = "plan"
	originView    view = "origin"
	rightsView    view = "rights"

	setVerdictsView view = "verdicts"
	siteVerdictView view = "verdict"
	setSearchView   view = "matches"
	siteSearchView  view = "match"
)

// object returns an empty object of the view's kind, or nil for no view.
func (v view) object() client.Object {
	switch v {
	case catalogView, packageView, rightsView:
		return &v1alpha1.Repository{}
	case draftView, publishedView, originView, siteVerdictView, siteSearchView:
		return &v1alpha1.Hydration{}
	case planView, setVerdictsView, setSearchView:
		return &v1alpha1.PackageVariantSet{}
	}
	return nil
}

func (v view) isVerdicts() bool { return v == setVerdictsView || v == siteVerdictView }

func (v view) isSearch() bool { return v == setSearchView || v == siteSearchView }

// root returns the digest in o's status that the view starts from, or "".
func (v view) root(o client.Object) string {
	if v.isVerdicts() || v.isSearch() || v == rightsView {
		return string(v) // They are worked out on request, and change while o does not.
	}
	switch o := o.(type) {
	case *v1alpha1.Repository:
		if o.Status.Catalog != nil {
			return o.Status.Catalog.Digest
		}
	case *v1alpha1.Hydration:
		if v == originView {
			return draftView.root(o) + publishedView.root(o)
		}
		if v == draftView && draft.Unpublished(&o.Status) {
			return o.Status.Draft.Digest
		} else if v == publishedView && o.Status.Published != nil {
			return o.Status.Published.Output
		}
	case *v1alpha1.PackageVariantSet:
		if o.Status.Plan != nil {
			return o.Status.Plan.Digest
		}
	}
	return ""
}

// key takes the namespace's token too, since an Event can show a UID and a digest.
func key(token string, uid types.UID, root string) string {
	return blob.SumJSON([]string{token, string(uid), root})
}
