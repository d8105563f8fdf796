package publish

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func TestOnlyRefusedChangesAreLeft(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		// true is a change that the server refuses.
		left, refusals := rapid.SliceOfN(rapid.Bool(), 1, 40).Draw(t, "changes"), 0
		for slices.Contains(left, false) {
			part := Part(left, refusals)
			if len(part) == 0 || refusals == 0 && len(part) != len(left) || refusals > 3*len(left) {
				t.Fatalf("after %d refusals it offers %v of %v", refusals, part, left)
			}
			if refusals++; !slices.Contains(part, true) {
				at := cap(left) - cap(part)
				left, refusals = slices.Delete(left, at, at+len(part)), 0
			}
		}
	})
}
