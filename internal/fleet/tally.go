package fleet

// Tally counts sites by a key. It has no key that no site has.
type Tally[K comparable] map[K]int

// Add counts n more sites with a key, or fewer if n is negative.
func (t Tally[K]) Add(key K, n int) {
	if t[key] += n; t[key] == 0 {
		delete(t, key)
	}
}

// AddEach is Add for several keys.
func (t Tally[K]) AddEach(keys []K, n int) {
	for _, key := range keys {
		t.Add(key, n)
	}
}
