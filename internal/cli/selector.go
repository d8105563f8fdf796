package cli

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

// selectorFlag reads a label selector as kubectl does.
type selectorFlag struct{ selector *v1alpha1.LabelSelector }

func (*selectorFlag) Type() string { return "selector" }

func (f *selectorFlag) String() string { return subject.FormatSelector(f.selector) }

func (f *selectorFlag) Set(value string) error {
	requirements, err := labels.ParseToRequirements(value)
	switch {
	case err != nil:
		return err
	case len(requirements) == 0:
		// An unset shell variable must not widen a command to the whole fleet.
		return errors.New("it is empty: leave the flag out to mean every site")
	case f.selector != nil:
		return errors.New("give it once, with commas between the terms")
	}
	s := &v1alpha1.LabelSelector{MatchLabels: map[string]string{}}
	for _, r := range requirements {
		operator, ok := operators[r.Operator()]
		if !ok {
			return fmt.Errorf("%q compares numbers: use =, !=, in or notin", r.String())
		}
		values := r.Values().List()
		if _, taken := s.MatchLabels[r.Key()]; operator == metav1.LabelSelectorOpIn && len(values) == 1 && !taken {
			s.MatchLabels[r.Key()] = values[0]
		} else {
			s.MatchExpressions = append(s.MatchExpressions, v1alpha1.LabelRequirement{Key: r.Key(), Operator: operator, Values: values})
		}
	}
	f.selector = s
	return nil
}

// operators has !=, which metav1.ParseToLabelSelector refuses.
var operators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals:       metav1.LabelSelectorOpIn,
	selection.DoubleEquals: metav1.LabelSelectorOpIn,
	selection.In:           metav1.LabelSelectorOpIn,
	selection.NotEquals:    metav1.LabelSelectorOpNotIn,
	selection.NotIn:        metav1.LabelSelectorOpNotIn,
	selection.Exists:       metav1.LabelSelectorOpExists,
	selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}
