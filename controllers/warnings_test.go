package controllers_test

import (
	"testing"
)

func TestReviewShowsTheWarningsOfARenderAfterARestart(t *testing.T) {
	w := newWorld(t, 1)
	w.release("a", "v1", files("a/objects.yaml", configMap("a", "x"), "a/Kptfile",
		"{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: a}, "+
			"pipeline: {mutators: [{image: 'set-labels:v9', configMap: {a: b}}]}}"))
	w.createSites(2)
	w.applyTargets("a", "v1", `[{objectSelector: {apiVersion: v1, kind: ConfigMap},
    template: {downstream: {repo: fleet, packageExpr: 'target.name + "/a"'}}}]`)
	w.awaitPlan(2, 2)
	const both = "Warning for upf-site-00000, upf-site-00001: Kptfile:1: function set-labels"
	w.sluice("alice", "", "diff set/upf -o markdown", true, both)

	restartManager(t, func() {})
	w.awaitPolls(w.blueprints, 2)
	w.sluice("alice", "", "diff set/upf --site site-00001", true, "Warning for upf-site-00001: Kptfile:1: function set-labels")
	w.sluice("alice", "y\n", "approve set/upf", true, both)
}
