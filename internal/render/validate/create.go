package validate

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	// maxRequestBytes is the API server's limit on a request's body.
	maxRequestBytes = 3 << 20
	// maxMisfits bounds the unknown fields and wrong types of one object. Past it, the rest is not checked.
	maxMisfits = 100
)

// checkCreation returns what speaks against an object in a cluster that does not have it yet.
func checkCreation(k *kind, o *manifest.Object) []cause {
	low := read(o, k.shape, guess{})
	causes := checkReading(k, o, low, guess{high: true})
	if !low.defaulted {
		return causes
	}
	// A cluster may set the variable, so a bad default only warns.
	for _, c := range checkReading(k, o, read(o, k.shape, guess{defaults: true}), guess{defaults: true, high: true}) {
		if !slices.ContainsFunc(causes, c.sameAs) {
			c.warns, c.message = true, "with the defaults of its variables: "+c.message
			causes = append(causes, c)
		}
	}
	return causes
}

// checkReading returns the causes of one reading that a reading with another guess has too.
func checkReading(k *kind, o *manifest.Object, low reading, other guess) []cause {
	objections := func(r reading) field.ErrorList {
		if k.strategy == nil {
			return certain(checkMetadata(r.content), r.guessed)
		}
		return certain(k.create(r.content), r.guessed)
	}
	if len(low.causes) > maxMisfits {
		return slices.Clone(low.causes[:maxMisfits])
	} else if isTooLarge(o, low.content) {
		return []cause{{check: v1alpha1.CheckInvalidValue, message: "it is larger than the 3 MiB that an API server takes"}}
	}
	errs := objections(low)
	if len(errs) > 0 && len(low.guessed) > 0 {
		high := objections(read(o, k.shape, other))
		errs = slices.DeleteFunc(errs, func(a *field.Error) bool {
			return !slices.ContainsFunc(high, func(b *field.Error) bool { return ruleOf(a) == ruleOf(b) && scalarOf(a) == scalarOf(b) })
		})
	}
	causes := low.causes
	for _, err := range errs {
		causes = append(causes, causeOf(err, o.IsSecret()))
	}
	return causes
}

func isTooLarge(o *manifest.Object, content map[string]any) bool {
	// This spares all other objects the encoding. JSON is hardly ever twice as long as its YAML.
	if o.Origin.Size < maxRequestBytes/2 {
		return false
	}
	data, _ := json.Marshal(content) // It was read from YAML, whose odd numbers the render refuses.
	return len(data) > maxRequestBytes
}

// certain drops the objections that may be to a stand-in, and not to the object.
func certain(errs field.ErrorList, guessed []string) field.ErrorList {
	for _, err := range errs {
		// A field such as a Service's type decides which of its neighbours are allowed.
		if err.Type == field.ErrorTypeNotSupported && slices.Contains(guessed, err.Field) {
			guessed = append(slices.Clip(guessed), parentPath(err.Field))
		}
	}
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		r := ruleOf(err)
		// This one only says that another objection kept the CEL rules from running.
		if strings.HasPrefix(r.detail, "some validation rules were not checked") {
			return true
		}
		related := func(path string) bool { return holds(path, r.field) || holds(r.field, path) }
		key, isText := err.BadValue.(string)
		isAboutKey := isText && strings.HasSuffix(r.field, "["+key+"]")
		return err.Type != field.ErrorTypeTooLong && !isAboutKey && slices.ContainsFunc(guessed, related)
	})
}

// checkMetadata applies the rules that hold for every kind. The name's depend on the kind.
func checkMetadata(content map[string]any) field.ErrorList {
	o, _ := customCodec{}.decode(map[string]any{"metadata": content["metadata"]}) // It cannot fail.
	m, _ := meta.Accessor(o)
	anyName := func(string, bool) []string { return nil }
	errs := metavalidation.ValidateObjectMetaAccessor(m, m.GetNamespace() != "", anyName, field.NewPath("metadata"))
	return append(errs, checkServerFields(nil, content)...)
}
