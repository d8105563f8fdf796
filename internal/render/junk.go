package render

import (
	"slices"
	"strings"
)

// junkNames are the files and folders that Git, file managers and editors leave behind.
// Some of them hold JSON with comments, or old copies of the manifests.
var junkNames = []string{
	".git", ".DS_Store", "__MACOSX", ".AppleDouble", "Icon\r", "Thumbs.db", "desktop.ini",
	".idea", ".vscode", ".vs", ".history", ".ipynb_checkpoints",
}

// isJunk reports whether a file or folder is skipped without a word. A backup such as
// a.yaml.bak is not junk: its name may be a mistake, so leaving it out gives a warning.
func isJunk(name string) bool {
	isSwap := strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".swo"))
	return isSwap || strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#") ||
		slices.ContainsFunc(junkNames, func(known string) bool { return strings.EqualFold(name, known) })
}
