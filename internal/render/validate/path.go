package validate

import (
	"regexp"
	"strconv"
	"strings"
)

// A path is written as the API server writes it: spec.containers[0].name.

func itemPath(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

func keyPath(path, key string) string {
	switch {
	case strings.ContainsAny(key, ".[]"):
		return path + "[" + key + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// dotted gives one spelling to data[key] and data.key, since the API server uses both.
var dotted = strings.NewReplacer("[", ".", "]", "")

// holds reports whether the field at inner is the one at outer, or lies within it.
func holds(outer, inner string) bool {
	return outer == "" || strings.HasPrefix(dotted.Replace(inner)+".", dotted.Replace(outer)+".")
}

func parentPath(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

var listIndex = regexp.MustCompile(`\[\d+\]`)

func withoutIndexes(path string) string { return listIndex.ReplaceAllString(path, "") }
