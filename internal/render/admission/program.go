package admission

import (
	"cmp"
	"strings"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
)

var baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// program is the compiled CEL of one policy.
type program struct {
	validating.Validator
	// validations has the inputs of each validation, and all has those of the whole policy.
	validations []inputs
	all         inputs
	// rules and whole are the same for the fields that they read.
	rules     []*Rule
	whole     *Rule
	annotates bool
}

// newProgram compiles a valid policy. It always does so with failurePolicy Fail, since Ignore would
// hide an error that a cluster might not have.
func newProgram(p *v1.ValidatingAdmissionPolicy) (*program, error) {
	compiler, err := cel.NewCompositedCompiler(baseEnvironment())
	if err != nil {
		return nil, err
	}
	declared := cel.OptionalVariableDeclarations{HasParams: p.Spec.ParamKind != nil, HasAuthorizer: true}
	compile := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		return compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
	}

	variables, variableRules := map[string]inputs{}, map[string]*Rule{}
	for _, v := range p.Spec.Variables {
		variable := &validating.Variable{Name: v.Name, Expression: v.Expression}
		compiler.CompileAndStoreVariable(variable, declared, environment.StoredExpressions)
		variables[v.Name] = inputsOf(v.Expression, variables)
		variableRules[v.Name] = ruleOf(v.Expression, variableRules)
	}

	var conditions []cel.ExpressionAccessor
	var ofConditions inputs
	conditionRule := newRule("")
	for _, c := range p.Spec.MatchConditions {
		conditions = append(conditions, &matchconditions.MatchCondition{Name: c.Name, Expression: c.Expression})
		ofConditions |= inputsOf(c.Expression, variables) &^ readsNamespace // Here namespaceObject is always null.
		conditionRule = newRule("", conditionRule, ruleOf(c.Expression, variableRules))
	}
	var conditionMatcher matchconditions.Matcher
	if len(conditions) > 0 {
		conditionMatcher = matchconditions.NewMatcher(compile(conditions), nil, "policy", "validate", p.Name)
	}

	result := &program{all: ofConditions, annotates: len(p.Spec.AuditAnnotations) > 0}
	validations := make([]cel.ExpressionAccessor, len(p.Spec.Validations))
	messages := make([]cel.ExpressionAccessor, len(p.Spec.Validations))
	for i, v := range p.Spec.Validations {
		validations[i] = &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		result.validations = append(result.validations, ofConditions|inputsOf(v.Expression, variables))
		result.all |= result.validations[i]
		message := cmp.Or(v.Message, "failed expression: "+strings.TrimSpace(v.Expression))
		rule := newRule(message, conditionRule, ruleOf(v.Expression, variableRules))
		rule.Number = i + 1
		result.rules = append(result.rules, rule)
	}
	result.whole = newRule("the policy cannot be evaluated", append([]*Rule{conditionRule}, result.rules...)...)

	var annotations []cel.ExpressionAccessor
	for _, a := range p.Spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
		result.all |= inputsOf(a.ValueExpression, variables)
	}

	result.Validator = validating.NewValidator(compile(validations), conditionMatcher, compile(annotations), compile(messages), nil, nil)
	return result, nil
}

// failure is a validation that was false, or an expression that gave an error.
type failure struct {
	message string
	inputs  inputs
	rule    *Rule
	isError bool
	// inAnnotation marks an error in auditAnnotations, which the server denies whatever the binding's actions are.
	inAnnotation bool
}

func (p *program) failures(result validating.ValidateResult) (all []failure) {
	for i, decision := range result.Decisions {
		if decision.Action != validating.ActionDeny {
			continue
		}
		f := failure{message: decision.Message, inputs: p.all, rule: p.whole, isError: decision.Evaluation == validating.EvalError}
		// An error in a match condition, or a spent budget, gives one decision for all validations.
		if len(result.Decisions) == len(p.validations) {
			f.inputs, f.rule = p.validations[i], p.rules[i]
		}
		all = append(all, f)
	}
	for _, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError {
			all = append(all, failure{message: annotation.Error, inputs: p.all, rule: p.whole, isError: true, inAnnotation: true})
		}
	}
	return all
}
