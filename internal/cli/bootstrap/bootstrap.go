// Package bootstrap writes the objects that point a cluster at its folder.
package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Sync is what a cluster syncs, and the name of the objects that say so.
type Sync struct {
	Name, Namespace string
	URL, Branch     string
	// Path starts from the repository's root, which is ".".
	Path string
	// Artifact is for an oci:// URL, and Sites for any other: it counts the clusters that read the Git repository.
	Artifact Artifact
	Sites    int
	// Health is where the cluster reports its health, if it does.
	Health Webhook
}

// Folder joins a Repository's directory, which may be "", with a path as people
// type it, such as ./clusters/a/.
func Folder(directory, typed string) (string, error) {
	if typed == "." || typed == "./" {
		return cmp.Or(directory, "."), nil
	}
	folder := strings.TrimSuffix(strings.TrimPrefix(typed, "./"), "/")
	return path.Join(directory, folder), tree.CheckPath(folder)
}

func (s Sync) check() error {
	if err := gittree.CheckBranch(s.Branch); err != nil {
		return fmt.Errorf("the branch: %w", err)
	}
	if _, err := Folder("", s.Path); err != nil {
		return err
	}
	if err := s.checkSource(); err != nil {
		return err
	}
	if err := s.Health.check(); err != nil {
		return err
	}
	// Both tools put the name into a label of every object that they apply.
	if err := checkName("name", s.Name, validation.IsDNS1123Label); err != nil {
		return err
	}
	return checkName("namespace", s.Namespace, validation.IsDNS1123Label)
}

func (s Sync) checkSource() error {
	switch {
	case s.FromRegistry():
		return s.checkArtifact()
	case s.Artifact.Insecure:
		return errors.New("--insecure is for an oci:// URL: for Git, write http:// instead")
	}
	return checkURL(s.URL)
}

// checkName does not quote the name, which may be a token given by mistake.
func checkName(what, name string, problems func(string) []string) error {
	if found := problems(name); len(found) > 0 {
		return fmt.Errorf("the %s is not valid: %s", what, found[0])
	}
	return nil
}

const maxURL = 2048

// checkURL does not quote the address, which may hold a credential.
func checkURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case len(address) > maxURL:
		return fmt.Errorf("the URL is longer than %d bytes", maxURL)
	case err != nil, u.Hostname() == "", strings.ContainsAny(address, " \t"),
		!strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") && !isSSH(address):
		return errors.New("the URL must have the form https://HOST/PATH, ssh://USER@HOST/PATH or oci://HOST/PATH")
	}
	_, hasPassword := u.User.Password()
	if hasPassword || u.User != nil && !isSSH(address) || text.HasLogin(address) || strings.ContainsAny(address, "?#") {
		return errors.New("the URL must hold no credentials, query or fragment: the cluster takes its credentials from a Secret")
	}
	return nil
}

func isSSH(address string) bool { return strings.HasPrefix(address, "ssh://") }

type fields = map[string]any

func (s Sync) object(apiVersion, kind string, spec fields) fields {
	return fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": s.Name, "namespace": s.Namespace}, "spec": spec}
}

func (s Sync) secret(name string, data fields) fields {
	return fields{"apiVersion": "v1", "kind": "Secret", "metadata": fields{"name": name, "namespace": s.Namespace}, "stringData": data}
}

func encode(objects ...fields) ([]byte, error) {
	var out []byte
	for i, o := range objects {
		document, err := yaml.Marshal(o)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, "---\n"...)
		}
		out = append(out, document...)
	}
	return out, nil
}
