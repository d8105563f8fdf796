// Package seeded runs property tests the same way every time.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	replace(t, "rapid.seed", "0", "1")
	// Under -short rapid runs a fifth of the checks and half of the steps, too few for
	// tests that count their cases.
	if testing.Short() {
		replace(t, "rapid.checks", "100", "500")
		replace(t, "rapid.steps", "30", "60")
	}
	rapid.Check(t, property)
}

// replace sets a flag that still has its default value.
func replace(t *testing.T, name, defaultValue, value string) {
	t.Helper()
	if f := flag.Lookup(name).Value; f.String() == defaultValue {
		if err := f.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}
