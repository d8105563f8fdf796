package validate

import (
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/admission"
)

// RulesError says why a Repository's folder of CRDs or policies cannot be used.
type RulesError struct{ error }

// judged is a folder of rules that has been read. A refusal is remembered too, or each site would repeat it.
type judged struct {
	policies *policies
	refusal  error
}

var ruleFolders = newCache(64, func(judged) int { return 0 })

// CheckCRDs fails with a RulesError if a listing is no folder of CustomResourceDefinitions.
func CheckCRDs(listing string, get blob.Getter) error {
	_, err := loadRules("crds", listing, get, func(objects []*manifest.Object) (*policies, error) {
		if !slices.ContainsFunc(objects, (*manifest.Object).IsCRD) {
			return nil, errors.New("it has no CustomResourceDefinition")
		}
		return nil, nil
	})
	return err
}

// CheckPolicies fails with a RulesError if a listing is no folder of policies that all take effect.
func CheckPolicies(listing string, get blob.Getter) error {
	_, err := loadPolicies(listing, get)
	return err
}

func loadPolicies(listing string, get blob.Getter) (*policies, error) {
	return loadRules("policies", listing, get, func(objects []*manifest.Object) (*policies, error) {
		compiled, err := admission.Compile(objects)
		return &policies{compiled, listing}, err
	})
}

// loadRules finds nothing wrong with "", which is no folder.
func loadRules(use, listing string, get blob.Getter, load func([]*manifest.Object) (*policies, error)) (*policies, error) {
	if listing == "" {
		return nil, nil
	}
	found, err := ruleFolders.get(use+listing, func() (found judged, _ error) {
		files, err := get.Files(listing)
		if err != nil {
			return found, err
		}
		var objects []*manifest.Object
		for _, path := range slices.DeleteFunc(files.Paths(), func(path string) bool { return !manifest.HasExtension(path) }) {
			file, err := manifest.Read(path, files[path])
			if err != nil {
				return judged{refusal: err}, nil //nolint:nilerr // It is the answer.
			}
			objects = append(objects, file.Objects...)
		}
		found.policies, found.refusal = load(objects)
		return found, nil
	})
	if found.refusal != nil {
		return nil, RulesError{found.refusal}
	}
	return found.policies, err
}
