package kustomize_test

import "testing"

func TestEnvLineOfASecretNeedsAKeyAndAValue(t *testing.T) {
	const file = "\n-- p/e --\n\ufeff# The database\r\n\r\n  USER=app\nEMPTY=\n"
	for _, generator := range []string{
		"secretGenerator: [{name: a, envs: [e]}]",
		`generators: ["{apiVersion: builtin, kind: SecretGenerator, metadata: {name: a}, envs: [e]}"]`,
	} {
		if _, err := build(overlayHead + generator + file); err != nil {
			t.Error(err)
		}
		for _, line := range []string{"PASSWORD: hunter2", "hunter2", "PASSWORD: hunter2=="} {
			_, err := build(overlayHead + generator + file + line)
			wantError(t, err, `"e": line 5 is not of the form KEY=value`)
		}
	}
	if _, err := build(overlayHead + "configMapGenerator: [{name: b, envs: [e]}]" + file + "BARE"); err != nil {
		t.Error(err)
	}
}
