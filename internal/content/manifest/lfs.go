package manifest

import (
	"fmt"
	"regexp"
)

// maxPointer is the size that Git LFS keeps a pointer below.
const maxPointer = 1024

var lfsPointer = regexp.MustCompile(`^\s*version https?://(git-lfs\.github\.com|hawser\.github\.com|git-media\.io)/`)

// RefuseLFS fails if data is what Git holds in place of a file that Git LFS tracks.
func RefuseLFS(name string, data []byte) error {
	if len(data) < maxPointer && lfsPointer.Match(ToUTF8(data)) {
		return fmt.Errorf("%s: this is a Git LFS pointer, and Sluice does not fetch what it stands for; "+
			"commit the file itself, outside LFS", name)
	}
	return nil
}
