package publish

import "math/bits"

// Part returns what to offer a server that has refused so many commits in a row:
// all, then each half, then each quarter, and after each single one all again.
// So a file that it will never take holds up no other change for ever.
func Part[T any](changes []T, refusals int) []T {
	n := len(changes)
	if n == 0 {
		return nil
	}
	// The last round has n parts, and follows 1 + 2 + 4 + ... others.
	before := 1<<bits.Len(uint(n-1)) - 1
	turn := refusals%(before+n) + 1
	first := 1 << (bits.Len(uint(turn)) - 1)
	i, parts := turn-first, min(first, n)
	return changes[i*n/parts : (i+1)*n/parts]
}
