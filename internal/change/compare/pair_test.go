package compare_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestAnObjectIsPairedWithItsEarlierSelf(t *testing.T) {
	job := func(name, annotations, image string) string {
		return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s, annotations: {%s}}\nspec: {image: %s}\n---\n",
			name, annotations, image)
	}
	settings := func(namespace string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a" + namespace + "}\n---\n"
	}
	const hook = "sluice.dev/hook: pre-upgrade"
	const rerun = "change Job.batch migrate metadata.name migrate-<hash> migrate-<new hash>"
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a hook runs again": {job("migrate-0123abcd", hook, "v1"), job("migrate-4567abcd", hook, "v2"),
			[]string{rerun, "change Job.batch migrate spec.image v1 v2"}},
		"a hook is edited": {job("migrate-0123abcd", hook, "v1"), job("migrate-0123abcd", hook, "v2"),
			[]string{"change Job.batch migrate spec.image v1 v2"}},
		"two hooks with long names": {
			job("migrate-0123abcd", hook, "a") + job("migrate-1123abcd", hook, "b"),
			job("migrate-4567abcd", hook, "a") + job("migrate-5567abcd", hook, "b"), []string{rerun, rerun}},
		"a hook of an older Sluice": {job("migrate", "", "v1"), job("migrate-4567abcd", hook, "v1"), []string{
			`add Job.batch migrate metadata.annotations["sluice.dev/hook"] <nil> pre-upgrade`,
			"change Job.batch migrate metadata.name migrate migrate-<new hash>"}},
		"no hook": {job("a-0123abcd", "", "v1"), job("a-4567abcd", "", "v1"),
			[]string{"remove Job.batch a-0123abcd", "add Job.batch a-4567abcd"}},
		"a namespace is gained": {settings(""), settings(", namespace: web"), []string{"add ConfigMap web/a metadata.namespace <nil> web"}},
		"another namespace": {settings(", namespace: default"), settings(", namespace: web"),
			[]string{"remove ConfigMap default/a", "add ConfigMap web/a"}},
		"a copy in a namespace": {settings(""), settings(", namespace: web") + settings(""), []string{"add ConfigMap web/a"}},
	} {
		t.Run(name, func(t *testing.T) {
			changes, err := compare.Folders(tree.Files{"a.yaml": []byte(c.before)}, tree.Files{"a.yaml": []byte(c.after)})
			var got []string
			for _, change := range changes {
				line := fmt.Sprintf("%s %s", change.Op, change.Object)
				if change.Field != "" {
					line += fmt.Sprintf(" %s %v %v", change.Field, change.Before, change.After)
				}
				got = append(got, line)
			}
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestReaderGivesEachSitesHookTheChartsName(t *testing.T) {
	var reader compare.Reader
	for _, hash := range []string{"0123abcd", "4567abcd"} {
		job := "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: migrate-" + hash +
			"\n  annotations:\n    sluice.dev/hook: pre-install\n"
		if got := reader.Read("a.yaml", []byte(job))[0].ID.Name; got != "migrate" {
			t.Errorf("migrate-%s is called %s", hash, got)
		}
	}
}
