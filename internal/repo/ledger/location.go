package ledger

import (
	"path"
	"regexp"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// sshLogin is where a repository's SSH address differs from its HTTPS address.
var sshLogin = regexp.MustCompile(`^ssh://(?:[^/]*@)?(\[[^]]*\]|[^/:]*)(?::\d+)?`)

// defaultPort says nothing that the scheme does not.
var defaultPort = regexp.MustCompile(`^(?:(https://[^/]*):443|(http://[^/]*):80)/`)

// address returns remote's URL without what differs between its spellings.
func address(remote v1alpha1.GitRemote) string {
	url := strings.TrimSuffix(strings.TrimRight(remote.URL, "/"), ".git")
	url = sshLogin.ReplaceAllString(url, "ssh://$1")
	url = defaultPort.ReplaceAllString(url, "$1$2/")
	_, url, _ = strings.Cut(url, "://")
	return strings.ToLower(url)
}

// Directory returns remote's directory without the slashes that people put
// around it. The root is "".
func Directory(remote v1alpha1.GitRemote) string {
	if dir := strings.Trim(strings.TrimPrefix(remote.Directory, "./"), "/"); dir != "." {
		return dir
	}
	return ""
}

// httpPort is the port in an address.
var httpPort = regexp.MustCompile(`^(\[[^]]*\]|[^/:]*):\d+`)

// Home returns a remote's host and path, which all its addresses share.
func Home(remote v1alpha1.GitRemote) string {
	return httpPort.ReplaceAllString(address(remote), "$1")
}

// SameRepository reports whether two addresses are taken for one repository. Two
// HTTP ports are two servers, but an SSH port says nothing of the HTTP port.
func SameRepository(a, b v1alpha1.GitRemote) bool {
	if sshLogin.MatchString(a.URL) || sshLogin.MatchString(b.URL) {
		return Home(a) == Home(b)
	}
	return address(a) == address(b)
}

// SameFolder reports whether two paths, each below its remote's directory, are one.
func SameFolder(a v1alpha1.GitRemote, inA string, b v1alpha1.GitRemote, inB string) bool {
	return a.Branch == b.Branch && path.Join(Directory(a), inA) == path.Join(Directory(b), inB) && (a.URL == b.URL || SameRepository(a, b))
}

// Overlap reports whether one remote's directory is at or below the other's.
func Overlap(a, b v1alpha1.GitRemote) bool {
	here, there := path.Clean(Directory(a)), path.Clean(Directory(b))
	return SameRepository(a, b) && a.Branch == b.Branch && tree.Nested(here, there)
}

// Tag returns the tag of a version of the package at a path.
func Tag(remote v1alpha1.GitRemote, name, version string) string {
	return path.Join(Directory(remote), name) + "/" + version
}
