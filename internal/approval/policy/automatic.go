package policy

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/rule"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

type matchKey struct {
	rule  v1alpha1.AutomaticRule
	draft string
}

// A rule's answer depends on nothing but its key, so the whole process shares these caches.
var (
	compiledRules, _ = lru.New[v1alpha1.AutomaticRule, *rule.Rule](256)
	// Every pass asks for every waiting draft in turn, so with a bound on its size this would miss
	// each time for a fleet beyond that. It keeps what has been asked for lately instead.
	matches = expirable.NewLRU[matchKey, bool](0, nil, 5*time.Minute)
)

// Matches reports whether a Repository's rule for automatic approval, which may be nil,
// matches a draft. A rule that does not compile, or fails, matches nothing.
func Matches(spec *v1alpha1.AutomaticRule, digest string, store Store, get blob.Getter) (bool, error) {
	if spec == nil {
		return false, nil
	}
	key := matchKey{*spec, digest}
	if match, ok := matches.Get(key); ok {
		matches.Add(key, match) // This renews it.
		return match, nil
	}
	compiled, ok := compiledRules.Get(*spec)
	if !ok {
		compiled, _ = rule.Compile(*spec) // The Repository's status reports the error.
		compiledRules.Add(*spec, compiled)
	}
	d, err := store.Draft(digest)
	if err != nil || compiled == nil || d == nil || d.Write == nil {
		return false, err
	}
	w := d.Write
	in := rule.Input{Initial: d.Verb() == "add", Path: w.Path, Blueprint: w.Inputs.Blueprint.Package, Revision: w.Inputs.Blueprint.Revision}
	if compiled.NeedsFiles() {
		if in.After, err = get.Files(w.Output); err != nil {
			return false, err
		}
	}
	if compiled.NeedsFiles() && w.Base.Files != "" {
		if in.Before, err = get.Files(w.Base.Files); err != nil {
			return false, err
		}
	}
	match, err := compiled.Matches(in)
	match = match && err == nil
	matches.Add(key, match)
	return match, nil
}
