package recipe

import (
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of status.inputs.kinds.
const (
	maxKinds      = 64
	maxKindLength = 400
)

// Kinds returns the kinds of a blueprint's injection points, for status.inputs.
func Kinds(points []render.Point) []string {
	var kinds []string
	for _, point := range points {
		kinds = append(kinds, text.Line(point.APIVersion+"/"+point.Kind, maxKindLength))
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	return kinds[:min(maxKinds, len(kinds))]
}

// Echo returns a short digest of the objects that spec names, or "" if it names none.
// A Hydration puts it into its status. Its set computes it again, and so knows without
// the blueprint whether that status reflects the objects as they are now.
//
// inputs is that status. Where the Repository encrypts, the digest is of the objects' versions,
// since a password could be guessed against one of their content.
func Echo(spec *v1alpha1.HydrationSpec, inputs v1alpha1.InputsStatus, objects Objects) string {
	var seen []byte
	objects = objects.withRow(spec.Row)
	read := func(kind schema.GroupVersionKind, name string, withStatus bool) {
		switch o, err := objects(kind, name); {
		case err != nil:
			seen = append(seen, "unavailable,"...)
		case o == nil:
			seen = append(seen, "missing,"...)
		case inputs.Encryption != "" && !withStatus && o.GetGeneration() > 0:
			seen = fmt.Appendf(seen, "%s %d,", o.GetUID(), o.GetGeneration())
		case inputs.Encryption != "":
			seen = fmt.Appendf(seen, "%s %s,", o.GetUID(), o.GetResourceVersion())
		default:
			seen = append(seen, contentDigest(o, withStatus)...)
		}
	}
	for _, name := range inputs.Kinds {
		at := strings.LastIndexByte(name, '/')
		kind := schema.FromAPIVersionAndKind(name[:max(at, 0)], name[at+1:])
		for _, injector := range spec.Injectors {
			if matches(injector.KindFilter, kind) {
				read(kind, injector.Name, injector.WithStatus)
			}
		}
	}
	if spec.Helm != nil {
		for _, ref := range spec.Helm.ValuesFrom {
			read(configMapKind, ref.Name, false)
		}
	}
	if seen == nil {
		return ""
	}
	return blob.Short(blob.Sum(seen), 16)
}

type version struct {
	uid             types.UID
	resourceVersion string
	withStatus      bool
}

// digests is a cache, so that an object which all sites read is not hashed for each of them.
var digests, _ = lru.New[version, string](1 << 10)

// contentDigest leaves out what no render reads, so that a new label costs no status write.
func contentDigest(o *unstructured.Unstructured, withStatus bool) string {
	key := version{o.GetUID(), o.GetResourceVersion(), withStatus}
	if digest, ok := digests.Get(key); ok {
		return digest
	}
	content := []any{o.Object["spec"], o.Object["data"]}
	if withStatus {
		content = append(content, o.Object["status"])
	}
	digest := blob.SumJSON(content)
	if key.resourceVersion != "" {
		digests.Add(key, digest)
	}
	return digest
}
