package main

import (
	"strings"
	"testing"
)

func TestSecondDevIsRefusedUntilTheFirstEnds(t *testing.T) {
	bin := t.TempDir()
	for range 2 {
		first, err := claim(bin)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := claim(bin); err == nil || !strings.Contains(err.Error(), "already running") {
			t.Errorf("the second got %v", err)
		}
		if err := first.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
