package health

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/expr"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// maxRules bounds the cache. All sites of a set share one rule.
const maxRules = 256

var (
	environment = expr.Environment(map[string]*cel.Type{"object": expr.Object})

	rulesMu sync.Mutex
	// NewLRU fails only for a size below 1.
	rules, _ = simplelru.NewLRU[v1alpha1.HealthRule, func() (*rule, error)](maxRules, nil)
)

// rule is a compiled HealthRule. Only failed may be nil.
type rule struct {
	revision, healthy, failed expr.Program
}

// compiled compiles a rule once, however many sites ask for it at a time.
func compiled(source v1alpha1.HealthRule) (*rule, error) {
	rulesMu.Lock()
	once, ok := rules.Get(source)
	if !ok {
		once = sync.OnceValues(func() (*rule, error) { return compile(source) })
		rules.Add(source, once)
	}
	rulesMu.Unlock()
	return once()
}

func compile(source v1alpha1.HealthRule) (*rule, error) {
	var (
		r   rule
		err error
	)
	if r.revision, err = environment.Compile(string(source.Revision), cel.StringType); err != nil {
		return nil, fmt.Errorf("rule.revision: %w", err)
	}
	if r.healthy, err = environment.Compile(string(source.Healthy), cel.BoolType); err != nil {
		return nil, fmt.Errorf("rule.healthy: %w", err)
	}
	if source.Failed != "" {
		if r.failed, err = environment.Compile(string(source.Failed), cel.BoolType); err != nil {
			return nil, fmt.Errorf("rule.failed: %w", err)
		}
	}
	return &r, nil
}

func (r *rule) read(object map[string]any) Report {
	variables := map[string]any{"object": object}
	out, err := r.revision(variables)
	if err != nil {
		return Report{Message: "rule.revision: " + err.Error()}
	}
	revision, _ := out.Value().(string)
	report := At(revision)
	if report.Revision() == "" {
		return Report{Message: fmt.Sprintf("rule.revision: %.80q does not end in a commit's hash or an artifact's digest", revision)}
	}
	// A failure shows even if what healthy reads is missing. But a site is not
	// called healthy while failed has no answer.
	failed, failedErr := holds("rule.failed", r.failed, variables)
	healthy, healthyErr := holds("rule.healthy", r.healthy, variables)
	switch err := problem.Join(healthyErr, failedErr); {
	case failed:
		report.Verdict, report.Message = Failed, "rule.failed is true"
	case err != nil:
		report.Message = err.Error()
	case healthy:
		report.Verdict, report.Message = Healthy, "rule.healthy is true"
	default:
		report.Message = "rule.healthy is false"
	}
	return report
}

func holds(name string, program expr.Program, variables map[string]any) (bool, error) {
	if program == nil {
		return false, nil
	}
	out, err := program(variables)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	return out == types.True, nil
}
