package ledger

import "slices"

// maxTips bounds how far behind a cluster can be and still be understood.
const maxTips = 512

// Holds reports whether commit is known to have f as it is now. Flux can apply a
// commit that came and went between two polls, and of that nothing is known.
func (l *Ledger) Holds(commit string, f *Folder) bool {
	at := slices.Index(l.Tips, commit)
	since := slices.Index(l.Tips, f.Commit)
	return at >= 0 && (since < 0 || at <= since)
}

// tips puts tip before those of previous, which may be nil.
func tips(tip string, previous *Ledger) []string {
	if tip == "" {
		return nil
	}
	all := []string{tip}
	if previous != nil {
		all = append(all, slices.DeleteFunc(slices.Clone(previous.Tips), func(t string) bool { return t == tip })...)
	}
	return all[:min(maxTips, len(all))]
}
