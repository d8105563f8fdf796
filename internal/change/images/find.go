package images

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	lru "github.com/hashicorp/golang-lru/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Find returns the questions that a rendered folder raises, sorted, and
// warnings about what it cannot pin.
func Find(policy *v1alpha1.Images, files tree.Files) (questions []Ref, warnings []string, err error) {
	found := map[Ref]bool{}
	for _, name := range files.Paths() {
		file, err := survey(name, files[name])
		if err != nil {
			return nil, nil, err
		}
		for _, image := range file.images {
			switch q, ok := question(policy, image); {
			case !ok:
			case file.sealed:
				warnings = append(warnings, fmt.Sprintf("%s is encrypted, so its image %.200q is not pinned", name, image))
			case !wellFormed(q):
				return nil, nil, problem.Stall(v1alpha1.InvalidImageReason,
					"%s: %.200q is not an image: correct it, or add it to images.exclude", name, image)
			default:
				found[q] = true
			}
		}
	}
	if len(found) > maxImages {
		return nil, nil, problem.Stall(v1alpha1.InvalidImageReason,
			"the output has %d images, and at most %d can be pinned: narrow images.include", len(found), maxImages)
	}
	questions = slices.SortedFunc(maps.Keys(found), compare)
	for _, f := range policy.Follow {
		if !slices.ContainsFunc(questions, func(q Ref) bool { return doublestar.MatchUnvalidated(f.Name, q.Name) }) {
			warnings = append(warnings, fmt.Sprintf("images.follow: no image to pin matches %.200q", f.Name))
		}
	}
	return questions, warnings, nil
}

// surveyed is what one file has.
type surveyed struct {
	images []string
	sealed bool
}

// surveys spares each site the parsing of what all share, such as large CRDs.
var surveys, _ = lru.New[[sha256.Size]byte, surveyed](4096)

func survey(name string, data []byte) (surveyed, error) {
	if !manifest.HasExtension(name) || !bytes.Contains(data, []byte("image")) {
		return surveyed{}, nil
	}
	key := sha256.Sum256(data)
	s, ok := surveys.Get(key)
	if ok {
		return s, nil
	}
	file, err := manifest.Read(name, data)
	if err != nil {
		return s, problem.Stall(v1alpha1.RenderFailedReason, "%w", err)
	}
	for _, o := range file.Objects {
		s.sealed = s.sealed || o.IsSealed()
		for _, node := range images(o) {
			s.images = append(s.images, node.Value)
		}
	}
	surveys.Add(key, s)
	return s, nil
}

// images returns the image of each container and image volume. It knows pod
// templates by their shape, so that it finds them in any kind.
func images(o *manifest.Object) (found []*yaml.Node) {
	if o.Kind() == "CustomResourceDefinition" {
		return nil // Its defaults and examples run nowhere.
	}
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		for _, item := range manifest.Items(node) {
			walk(item)
		}
		for key, value := range manifest.Fields(node) {
			if path := imageFields[key.Value]; path != nil {
				for _, item := range manifest.Items(value) {
					if image := manifest.Get(item, path...); image != nil && manifest.IsString(image) && image.Value != "" {
						found = append(found, image)
					}
				}
			}
			walk(value)
		}
	}
	walk(o.Node)
	return found
}

// imageFields maps each list of a pod to the image within its items.
var imageFields = map[string][]string{
	"containers": {"image"}, "initContainers": {"image"}, "ephemeralContainers": {"image"}, "volumes": {"image", "reference"},
}
