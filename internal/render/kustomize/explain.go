package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// rewordings drop the parts of kustomize's errors that quote whole configs,
// patches and objects, and its first try at a folder as a file.
var rewordings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile("(?s) with config: `\n.*\n`"), ""},
	{regexp.MustCompile(`\[patch: \\?".*"\]`), "an inline patch"},
	{regexp.MustCompile(`(?s)literal sources \[.*`), "a literal is not of the form key=value"},
	{regexp.MustCompile(`(?s)(env source files: \[.*?\]): .*`), "$1: a line is not of the form KEY=value, in UTF-8"},
	{regexp.MustCompile(`(unmarshal errors:|encounters a format error)\.?\s*\n\s*`), "$1 "},
	{regexp.MustCompile("(cannot unmarshal \\S+) `[^\n]*`"), "$1"},
	{regexp.MustCompile(`( and path) in\n`), "$1\n"},
	{regexp.MustCompile(`(?s)( for the following resource:| in object |: ?node contents:|\n).*`), ""},
	{regexp.MustCompile(`accumulating resources: accumulation err='accumulating resources from '[^']*': ` + errFolder.Error() + `': `), ""},
	{regexp.MustCompile(`recursed (?:accumulation of|merging from) path '/([^']*)'`), "$1"},
}

// explain makes an error of kustomize's fit for a condition or a terminal.
func (o *Overlay) explain(err error) error {
	text := err.Error()
	if err := o.sharedIdentity(text); err != nil {
		return err
	}
	for _, r := range rewordings {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	var secrets manifest.Redactor
	for _, secret := range o.secrets {
		secrets.AddSecret(secret)
	}
	for _, literal := range o.literals {
		_, value, _ := strings.Cut(literal, "=")
		secrets.Add(strings.Trim(strings.TrimSpace(value), `"'`))
	}
	return errors.New("kustomize: " + secrets.Line(text))
}

var registeredID = regexp.MustCompile(`already registered id: ([^.]+)\.[^./]+\.([^/]+)/([^\s']+)\.([^.\s']+)`)

// sharedIdentity names both places of an object that kustomize met twice. It
// returns nil where they are in doubt, as when a base has renamed the object.
func (o *Overlay) sharedIdentity(message string) error {
	id := registeredID.FindStringSubmatch(strings.NewReplacer("[noGrp]", "core", "[noNs]", "default").Replace(message))
	if id == nil {
		return nil
	}
	var found []*manifest.Object
	for _, name := range slices.Sorted(maps.Keys(o.resources)) {
		for _, object := range o.resources[name].Objects {
			own := []string{object.Kind(), cmp.Or(object.Group(), "core"), object.Name(), cmp.Or(object.Namespace(), "default")}
			if slices.Equal(own, id[1:]) {
				found = append(found, object)
			}
		}
	}
	if len(found) != 2 {
		return nil
	}
	return fmt.Errorf("%s: %s is also defined at %s", found[1].Position(), found[1].ID(), found[0].Position())
}
