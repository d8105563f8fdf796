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
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	// Under -short rapid runs a fifth of its 100 checks, too few for tests that count their cases.
	if checks := flag.Lookup("rapid.checks").Value; testing.Short() && checks.String() == "100" {
		if err := checks.Set("500"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
