package merge_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestObjectThatGainsItsNamespaceIsTheSameObject(t *testing.T) {
	other := cm("kube-system/a", "k: x")
	for name, c := range map[string][4]string{ // base, upstream, local, result
		"edited":                    {a, cm("apps/a", "k: x"), aMine, cm("apps/a", "mine: x", "k: x")},
		"edited, in default":        {a, cm("default/a", "k: x"), aMine, cm("default/a", "mine: x", "k: x")},
		"edited beyond recognition": {a, cm("apps/a", "k: x"), cm("a", "all: new"), cm("apps/a", "all: new")},
		"beside a namesake": {
			docs(a, other), docs(cm("apps/a", "k: x"), other), docs(aMine, other), docs(cm("apps/a", "mine: x", "k: x"), other),
		},
		"placed by hand":      {a, cm("apps/a", "k: z"), cm("apps/a", "mine: x", "k: x"), cm("apps/a", "mine: x", "k: z")},
		"placed and renamed":  {a, cm("apps/a", "k: x"), cm("apps/z", "k: x"), cm("apps/z", "k: x")},
		"deleted":             {docs(a, b), docs(cm("apps/a", "k: x"), cm("apps/b", "j: x")), b, cm("apps/b", "j: x")},
		"deleted, in default": {docs(a, b), docs(cm("default/a", "k: x"), cm("default/b", "j: x")), b, cm("default/b", "j: x")},
		"placed and encrypted": {
			object("Secret", "s", "k: x"), object("Secret", "apps/s", "k: x"),
			encrypted("apps/s", "m", "k: z"), encrypted("apps/s", "m", "k: z"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			merged := clean(t, files("a.yaml", c[0]), files("a.yaml", c[1]), files("a.yaml", c[2]))
			equal(t, map[string]string{"a.yaml": c[3]}, texts(merged))
		})
	}
}

// Whichever side is taken, the folder has the object once.
func TestGainedNamespaceConflictsWithEditsThatItCannotJoin(t *testing.T) {
	for name, c := range map[string][3]string{ // base, upstream, local
		"placed elsewhere":          {a, cm("apps/a", "k: x"), cm("mine/a", "k: x")},
		"deleted, and also changed": {a, cm("apps/a", "k: z"), ""},
		"encrypted without it":      {object("Secret", "s", "k: x"), object("Secret", "apps/s", "k: x"), encrypted("s", "m", "k: z")},
	} {
		t.Run(name, func(t *testing.T) {
			base, upstream, local := files("a.yaml", c[0]), files("a.yaml", c[1]), files("a.yaml", c[2])
			if c[2] == "" {
				local = files()
			}
			onlyConflict(t, base, upstream, local)
			got, _ := resolve(t, v1alpha1.TakeUpstream, base, upstream, local)
			equal(t, texts(upstream), texts(got))
			got, _ = resolve(t, v1alpha1.TakeLocal, base, upstream, local)
			equal(t, texts(local), texts(got))
		})
	}
}
