package catalog

import "testing"

func TestRanges(t *testing.T) {
	versions := []string{"v1", "v1.9.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0", "latest"}
	for revision, want := range map[string]string{
		"^1.2": "v1.10.0", "1.x": "v1.10.0", "v1.9.*": "v1.9.0", "~1.9": "v1.9.0", ">=1 <1.9": "v1", "*": "v2.0.0",
		">=1.11.0-0 <2.0.0-0": "v1.11.0-rc.1", "^3": "", "^one": "",
	} {
		if got := Highest(revision, versions); got != want || !IsRange(revision) {
			t.Errorf("%s gives %q, want %q", revision, got, want)
		}
	}
	for _, revision := range []string{"", "v1", "1.2", "v1.2.3", "main", "release/1.x", "fix-x"} {
		if IsRange(revision) {
			t.Errorf("%q is taken for a range", revision)
		}
	}
}
