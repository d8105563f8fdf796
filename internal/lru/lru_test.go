package lru_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/lru"
)

func TestCacheIsBounded(t *testing.T) {
	for _, test := range []struct {
		added             string
		size, least       int
		want, explanation string
	}{
		{"abcdabcd", 3, 0, "bcd", "the oldest goes"},
		{"abbbbc", 3, 0, "abc", "a replaced value frees its room"},
		{"ab", 11, 0, "", "nothing fits"},
		{"abc", 11, 2, "bc", "the least stay"},
	} {
		c, got := lru.New[string](10, test.least), ""
		for _, key := range test.added {
			c.Add(string(key), string(key), test.size)
		}
		for _, key := range "abcd" {
			value, _ := c.Get(string(key))
			got += value
		}
		if got != test.want {
			t.Errorf("%s: it holds %q, want %q", test.explanation, got, test.want)
		}
	}
}
