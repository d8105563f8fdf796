package gittree

import "strings"

// MaxFileSize is the size of the largest file that a Scope takes in. No package can have a larger one.
const MaxFileSize = 64 << 20

// Scope is the part of a repository whose content is held in memory. Of the rest, only the names
// and hashes beside it are known, which is enough to make a commit. A nil Scope has every file.
type Scope struct {
	// whole is set if all that is below belongs to the Scope.
	whole bool
	below map[string]*Scope
}

// NewScope returns the Scope of some files and folders. "" is the root.
func NewScope(paths ...string) *Scope {
	root := &Scope{}
	for _, path := range paths {
		s := root
		for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			if s.below == nil {
				s.below = map[string]*Scope{}
			}
			if s.below[name] == nil {
				s.below[name] = &Scope{}
			}
			s = s.below[name]
		}
		s.whole = true
	}
	return root
}

func (s *Scope) isWhole() bool { return s == nil || s.whole }

// enter returns the Scope of a folder's entry, and whether anything of that belongs to s.
func (s *Scope) enter(name string) (*Scope, bool) {
	if s.isWhole() {
		return s, true
	}
	inner, ok := s.below[name]
	return inner, ok
}
