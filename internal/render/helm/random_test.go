package helm_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func TestRandomOutputNeedsAllowRandom(t *testing.T) {
	for _, call := range []string{
		`randAlphaNum 1`, `randNumeric 1`, `randAlpha 8 | lower`, `randAscii 4 | b64enc`, `randBytes 16`, `randInt 0 2`,
		`mod (randInt 0 101) 2`,
		`uuidv4 | trunc 1`, `shuffle "ab"`, `genPrivateKey "ed25519" | sha1sum`, `encryptAES "k" "v"`,
		`(genCAWithKey "a" 1 (genPrivateKey "ecdsa")).Cert | sha1sum`,
		`now | unixEpoch`, `now | date "2006"`, `now | date "Mon"`, `date "2006-01-02" "no date"`, `htmlDate nil`, `ago 0`,
		`toDate "2006" "2020" | durationRound`, `gt (now | unixEpoch | atoi) 4000000000`, `tpl "{{ uuidv4 }}" .`,
	} {
		t.Run(call, func(t *testing.T) {
			repository := parseFiles(chartWith("{{ " + call + " }}"))
			wantRefusal(t, repository, helm.Release{}, "templates/a.yaml: the output is random")
			wantRefusal(t, repository, helm.Release{}, "helm.allowRandom: true")
			mustRender(t, repository, helm.Release{AllowRandom: true})
		})
	}
	expiring := chartWith(`{{ if gt now.Year 2100 }}{{ fail "expired" }}{{ end }}`)
	wantRefusal(t, parseFiles(expiring), helm.Release{}, "expired: the output is random")
}

func TestRepeatableOutputIsAccepted(t *testing.T) {
	for template, want := range map[string]string{
		`{{ if false }}{{ now }}{{ end }}`:                  "",
		`{{ "set" | default uuidv4 }}`:                      "set",
		`{{ $unused := now }}{{ len (randAlpha 3) }}`:       "3",
		`{{ toDate "2006" "2020" | date "2006 15:04 MST"}}`: "2020 00:00 UTC",
		`{{ keys (dict "c" 1 "a" 2 "b" 3 "d" 4) }}`:         "[a b c d]",
	} {
		output := mustRender(t, parseFiles(chartWith(template)), helm.Release{})
		if text := textOf(t, output); !strings.Contains(text, "a: '"+want+"'") {
			t.Errorf("%s gives\n%s", template, text)
		}
	}
}
