package admission

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	internal "k8s.io/kubernetes/pkg/apis/admissionregistration"
	internalv1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	"k8s.io/kubernetes/pkg/apis/admissionregistration/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/text"
)

// readPolicy decodes, defaults and validates a policy as the API server does.
func readPolicy(o *manifest.Object) (*v1.ValidatingAdmissionPolicy, error) {
	p := &v1.ValidatingAdmissionPolicy{}
	if err := decode(o, p); err != nil {
		return nil, err
	}
	p.Namespace = "" // The server drops the namespace of a cluster-scoped object.
	internalv1.SetObjectDefaults_ValidatingAdmissionPolicy(p)
	converted := &internal.ValidatingAdmissionPolicy{}
	err := internalv1.Convert_v1_ValidatingAdmissionPolicy_To_admissionregistration_ValidatingAdmissionPolicy(p, converted, nil)
	if err != nil {
		return nil, refuse(o, "", err.Error())
	}
	return p, refuseFirst(o, validation.ValidateValidatingAdmissionPolicy(converted))
}

// readBinding decodes, defaults and validates a binding as the API server does.
func readBinding(o *manifest.Object) (*v1.ValidatingAdmissionPolicyBinding, error) {
	b := &v1.ValidatingAdmissionPolicyBinding{}
	if err := decode(o, b); err != nil {
		return nil, err
	}
	b.Namespace = ""
	if b.Spec.MatchResources == nil {
		b.Spec.MatchResources = &v1.MatchResources{} // Both match everything.
	}
	internalv1.SetObjectDefaults_ValidatingAdmissionPolicyBinding(b)
	converted := &internal.ValidatingAdmissionPolicyBinding{}
	err := internalv1.Convert_v1_ValidatingAdmissionPolicyBinding_To_admissionregistration_ValidatingAdmissionPolicyBinding(
		b, converted, nil)
	if err != nil {
		return nil, refuse(o, "", err.Error())
	}
	return b, refuseFirst(o, validation.ValidateValidatingAdmissionPolicyBinding(converted))
}

// decode fills a Kubernetes type, and refuses a field that it does not have.
func decode(o *manifest.Object, into any) error {
	if o.IsEncrypted() {
		return refuseEncrypted(o)
	}
	data, err := json.Marshal(manifest.Value(o.Node))
	if err != nil {
		return refuse(o, "", err.Error())
	}
	unknown, err := strictjson.UnmarshalStrict(data, into)
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	var wrongField strictjson.FieldError
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &wrongField):
		return refuse(o, wrongField.FieldPath(), err.Error())
	case errors.As(err, &wrongType):
		return refuse(o, wrongType.Field, wrongType.Field+": wrong type: "+wrongType.Value)
	case err != nil:
		return refuse(o, "", err.Error())
	}
	return nil
}

func refuseEncrypted(o *manifest.Object) error {
	return refuse(o, "", "it is encrypted, and a policy folder is read without keys")
}

func refuseFirst(o *manifest.Object, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	first := *errs[0]
	if first.Type == field.ErrorTypeInvalid && strings.Contains(first.Detail, "compilation failed") {
		first.BadValue = field.OmitValueType{} // The compiler quotes the expression itself.
	}
	return refuse(o, first.Field, first.Error())
}

// refuse returns an error at the line of a path such as "spec.validations[0].expression", or of as much of it as exists.
func refuse(o *manifest.Object, path, cause string) error {
	node := o.Node
	position := o.Position()
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		items := manifest.Items(node)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			node = items[i]
			position = o.PositionOf(node)
			continue
		}
		// A block's value starts on the line after its key.
		for key := range manifest.Fields(node) {
			if key.Value == step {
				position = o.PositionOf(key)
			}
		}
		node = manifest.Get(node, step)
		if node == nil {
			break
		}
	}
	return errors.New(text.Line(position+": "+o.Kind()+" "+o.Name()+": "+cause, manifest.MaxMessageLength))
}
