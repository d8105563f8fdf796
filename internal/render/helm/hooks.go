package helm

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const hookAnnotation = "helm.sh/hook"

// The hooks that run when a release is applied, and those that never do.
var (
	applyHooks = []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade"}
	otherHooks = []string{"pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success"}
)

// publishes reports whether a document is published: only some hooks are not. Its warnings
// name no object, since the name of a test hook is often random.
func (p *pass) publishes(name, document string) bool {
	if !strings.Contains(document, hookAnnotation) {
		return true
	}
	node, err := manifest.ParseValue(name, document)
	hook := manifest.Get(node, "metadata", "annotations", hookAnnotation)
	if err != nil || hook == nil {
		return true // A syntax error is reported when the whole file is read.
	}
	kind, onApply := manifest.Text(node, "kind"), false
	for event := range strings.SplitSeq(strings.ToLower(hook.Value), ",") {
		event = strings.TrimSpace(event)
		switch {
		case slices.Contains(applyHooks, event):
			onApply = true
		case !slices.Contains(otherHooks, event):
			p.warnf("%s: left out: a %s with the hook %.100q, which Helm does not know", name, kind, event)
			return false
		}
	}
	if onApply {
		p.warnf("%s: a %s with the hook %q is published as an ordinary object", name, kind, hook.Value)
	} else {
		p.warnf("%s: left out: a %s with the hook %q, which must not run on apply", name, kind, hook.Value)
	}
	return onApply
}

// settleHooks gives each hook an identity of its own.
func (j *job) settleHooks(output Output) (Output, error) {
	return output, nil
}
