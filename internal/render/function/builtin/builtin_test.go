package builtin

import (
	"strings"
	"testing"
)

func TestOnlyUnknownVersionsWarn(t *testing.T) {
	for image, want := range map[string]string{
		"set-labels":                      "",
		"set-labels:latest":               "",
		"set-labels:unstable":             "",
		"set-labels:v0":                   "",
		"set-labels:0.2.x":                "",
		"gcr.io/kpt-fn/set-labels:v0.1.5": "",
		"set-labels:v0.2.99@sha256:ab":    "",
		"import-porch":                    "",
		"set-labels:v9":                   `version "v9", and runs its built-in v0.2`,
		"set-labels:v0.3.0":               `version "v0.3.0"`,
		"set-labels:v0.20":                `version "v0.20"`,
		"set-labels:v1.1@sha256:ab":       `version "v1.1"`,
		"set-labels:lastest":              `version "lastest"`,
		"starlark@sha256:ab":              "a digest does not say which version is meant, so Sluice runs its built-in v0.5",
		"import-porch:v1":                 "has no versions",
	} {
		got := VersionWarning(image)
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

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
