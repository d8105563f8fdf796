package sops_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

func TestEditIsRefusedJustWhereSopsCannotDecryptIt(t *testing.T) {
	key := sopscli.NewKey(t)
	for _, setting := range []string{
		"--encrypted-regex=^(data|stringData)$", "--unencrypted-regex=^(apiVersion|kind|name|namespace)$", "--encrypted-suffix=Data",
	} {
		original := string(key.MustRun(t, []byte(secret("db", "one")), "encrypt", "--age", key.Recipient, setting))
		before, _ := manifest.Read("a.yaml", []byte(original))
		for _, edit := range [][2]string{
			{"name: db", "name: prefix-db\n    namespace: other"},
			{"name: db", "name: db\n    labels: {app: db}"},
			{"name: db", "name: db\n    labels: {data: db}"},
			{"stringData:", "stringData:\n    added: plain"},
			{"stringData:", "stringData:\n    added: ''"},
			{"password:", "renamed:"},
			{"BEGIN AGE", "BEGIN RAGE"},
		} {
			edited := []byte(strings.Replace(original, edit[0], edit[1], 1))
			after, err := manifest.Read("a.yaml", edited)
			if err != nil || string(edited) == original {
				t.Fatalf("%q: %v", edit, err)
			}
			_, want := key.Run(t, edited, "decrypt", "--ignore-mac")
			if got := sops.CheckEdit(before.Objects, after.Objects[0]); (got == nil) != (want == nil) {
				t.Errorf("%s, %q: got %v, and sops says %v", setting, edit, got, want)
			}
		}
	}
}
