package text

import "regexp"

// closing is a word with which a Git host closes an issue, and the start of the name.
var closing = regexp.MustCompile(
	`(?i)\b([cfri])((?:los|ix|esolv|mplement|eopen)[a-z]*:?\s+(?:issues?\s+)?(?:[\w./-]*[#!]\d|https?://|gh-\d))`)

// WithoutClosing keeps "fixes #12" in a commit message or a pull request from closing that issue. Hosts
// look for such words even in code blocks, so it puts an invisible word joiner into them.
func WithoutClosing(s string) string { return closing.ReplaceAllString(s, "$1\u2060$2") }
