package gittree

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
)

// CheckBranch reports why Git would refuse a name for a branch or tag.
func CheckBranch(name string) error {
	if plumbing.NewBranchReferenceName(name).Validate() != nil {
		return fmt.Errorf("%q is not a valid name for a branch or tag", name)
	}
	return nil
}

// Refs are a remote's branches and tags, each with the hash to fetch.
type Refs struct {
	Branches map[string]string
	Tags     map[string]string
}
