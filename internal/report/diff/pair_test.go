package diff_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestHookWithAHashAtEachSiteIsOneChange(t *testing.T) {
	job := func(hash int) string {
		return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\n"+
			"metadata: {name: migrate-%08x, annotations: {sluice.dev/hook: pre-upgrade}}\n", hash)
	}
	f := new(fleet)
	for i := range 5 {
		f.add(1+i*i*i, job(i), job(100+i))
	}
	r := f.review(t)
	if got := printed(r); len(r.Groups) != 1 || !strings.Contains(got, "metadata.name: migrate-<hash> to migrate-<new hash>") {
		t.Error(got)
	}
}

func TestObjectThatGainsItsNamespaceIsNotRemoved(t *testing.T) {
	got := printed(new(fleet).add(2, deployment, with("metadata:", "metadata:\n  namespace: web")).review(t))
	if !strings.Contains(got, "metadata.namespace: web") || strings.Contains(got, "- Deployment") {
		t.Error(got)
	}
}
