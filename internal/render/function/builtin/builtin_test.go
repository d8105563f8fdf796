package builtin

import "testing"

func TestEverySpellingOfAnImage(t *testing.T) {
	for image, want := range map[string]bool{
		"starlark":                      true,
		"starlark:v0.4":                 true,
		"gcr.io/kpt-fn/starlark:latest": true,
		"ghcr.io/kptdev/krm-functions-catalog/starlark":              true,
		"ghcr.io/kptdev/krm-functions-catalog/starlark:v1@sha256:ab": true,
		"example.com/starlark":                                       false,
		"starlark:5000/other":                                        false,
		"gcr.io/kpt-fn/team/starlark":                                false,
	} {
		if _, err := Lookup(image); (err == nil) != want {
			t.Errorf("Lookup(%q): %v", image, err)
		}
	}
}
