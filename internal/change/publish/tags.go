package publish

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// nextVersion is above every tag of a package, and above the one in its lock, so
// that a deleted version's number is not used again.
func (b *builder) nextVersion(path string) string {
	prefix := ledger.Tag(b.ledger.Remote, path, "v")
	var numbers []string
	for tag := range b.tags {
		if number, ok := strings.CutPrefix(tag, prefix); ok {
			numbers = append(numbers, number)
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
