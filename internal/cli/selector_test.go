package cli

import (
	"strings"
	"testing"
)

func TestSelectorFlag(t *testing.T) {
	for in, want := range map[string]string{
		"b=2,a==1": "a=1,b=2", "a!=1": "a notin (1)", "a in (2,1),!b,c": "a in (1,2),!b,c",
		"": "it is empty", " ": "it is empty", "a>1": "compares numbers", "a=b=c": "found '='",
	} {
		var f selectorFlag
		if err := f.Set(in); err == nil && f.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q and %v, want %q", in, &f, err, want)
		}
	}
	var f selectorFlag
	if err := f.Set("a=1,a=2"); err != nil || len(f.selector.MatchLabels)+len(f.selector.MatchExpressions) != 2 {
		t.Errorf("a term is lost: %+v, %v", f.selector, err)
	}
}
