package validate

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/kubernetes/pkg/apis/core"
)

// The minor versions of Kubernetes that turn these feature gates on.
const (
	strictIPCIDRValidation       = 36
	relaxedServiceNameValidation = 36
	hpaScaleToZero               = 37
)

// numberFormats is the first minor version that holds a number to the range of its format in a CRD, such as int32.
const numberFormats = 36

var numberFormatRule = regexp.MustCompile(`value must be of type (integer|number) with format `)

// strictAddressRules are what StrictIPCIDRValidation adds. The errors have only their words to tell them by.
var strictAddressRules = []string{
	"must not have leading 0s",
	"must not have leading 0s in IP or prefix length",
	"must not be an IPv4-mapped IPv6 address",
	"must not have an IPv4-mapped IPv6 address",
	"must not have bits set beyond the prefix length",
}

// asOfVersion turns the newest version's objections to o into those of the kind's version.
// Feature gates are global to the process, so they cannot be set for each site.
func (k *kind) asOfVersion(o runtime.Object, errs field.ErrorList) field.ErrorList {
	if k.minor < strictIPCIDRValidation {
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return slices.Contains(strictAddressRules, err.Detail) })
	}
	if k.minor < numberFormats {
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return numberFormatRule.MatchString(err.Detail) })
	}
	switch o := o.(type) {
	case *core.Service:
		// The newest version has refused a name that is no label at all.
		isLabel := len(validation.IsDNS1123Label(o.Name)) == 0
		if k.minor < relaxedServiceNameValidation && isLabel && len(validation.IsDNS1035Label(o.Name)) > 0 {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), o.Name, "must start with a letter before Kubernetes 1.36"))
		}
	case *autoscaling.HorizontalPodAutoscaler:
		if k.minor < hpaScaleToZero && o.Spec.MinReplicas != nil && *o.Spec.MinReplicas == 0 {
			errs = append(errs, field.Invalid(field.NewPath("spec", "minReplicas"), 0, "must be at least 1 before Kubernetes 1.37"))
		}
	}
	return errs
}
