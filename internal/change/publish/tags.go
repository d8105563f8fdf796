package publish

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// AddsTag reports whether c publishes a version of a blueprint.
func (c Change) AddsTag() bool { return c.Write != nil && c.Write.Tagged }

// promised returns the tags for the commit's header.
func (b *builder) promised() map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, b.remote.MissingTags)
	if b.remote.TagsLater {
		for _, tag := range b.newTags {
			tags[tag] = ""
		}
	}
	return tags
}

// nextVersion is above every tag of a package, and above the one in its lock, so
// that a deleted version's number is not used again.
func (b *builder) nextVersion(path string) string {
	prefix := ledger.Tag(b.ledger.Remote, path, "v")
	var numbers []string
	for _, tags := range []map[string]string{b.remote.Tags, b.remote.MissingTags} {
		for tag := range tags {
			if number, ok := strings.CutPrefix(tag, prefix); ok {
				numbers = append(numbers, number)
			}
		}
	}
	if f := b.ledger.Folder(path); f != nil && f.Lock != nil {
		numbers = append(numbers, strings.TrimPrefix(f.Lock.PublishedAs, "v"))
	}
	highest := 0
	for _, number := range numbers {
		major, _, _ := strings.Cut(number, ".")
		if n, err := strconv.Atoi(major); err == nil && n < 1e9 {
			highest = max(highest, n)
		}
	}
	return fmt.Sprintf("v%d", highest+1)
}
