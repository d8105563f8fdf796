package validate

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindingsQuoteNoKeyThatMayHoldAValue(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, immutable: true, metadata: {name: a%s}}"
	for fields, want := range map[string]string{
		`}, data: {"password: hunter2": ""`:     "data",
		`}, stringData: {"password:hunter2": 1`: "stringData",
		`}, stringData: {"a.b[hunter2]": [a]`:   "stringData",
		`}, stringData: {pin: 1`:                "stringData.pin",
		`, "password:hunter2": a`:               "metadata",
		`}, "password:hunter2": {a: b`:          "",
		`}, hunter2: {a: b`:                     "",
		`}, stringdata: {password: hunter2`:     "stringdata",
	} {
		for _, base := range []string{"", fmt.Sprintf(secret, "")} {
			findings, err := Draft(t.Context(), scene{files: fmt.Sprintf(secret, fields), base: base}.input())
			named := false
			for _, f := range findings {
				named = named || f.Holds() && f.Field == want
			}
			if err != nil || !named || strings.Contains(fmt.Sprint(findings), "hunter") {
				t.Errorf("%s: got %v and %v, want a hold at %q", fields, findings, err, want)
			}
		}
	}
}
