package helm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/usable"
)

// Files returns what a render of the chart or its subcharts may read.
func (c *Chart) Files() []usable.File { return c.files }

// classify records the state of each file that the chart at dir, or a subchart, may read.
func (c *Chart) classify(ch *chart.Chart, dir string, parentText []byte) error {
	// A template can come from a library, and a file's name from the values.
	text := slices.Concat(parentText, templateText(ch))
	for _, raw := range ch.Raw {
		file, isRead := classifyFile(raw.Name, raw.Data, text)
		if !isRead {
			continue
		}
		file.Name = path.Join(dir, raw.Name)
		if err := manifest.RefuseLFS(file.Name, raw.Data); err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	for _, sub := range ch.Dependencies() {
		if err := c.classify(sub, path.Join(dir, "charts", sub.Name()), text); err != nil {
			return err
		}
	}
	return nil
}

// templateText joins the templates and values of a chart and its subcharts.
func templateText(ch *chart.Chart) (text []byte) {
	for _, raw := range ch.Raw {
		if raw.Name == "values.yaml" || strings.HasPrefix(raw.Name, "templates/") {
			text = append(text, raw.Data...)
		}
	}
	for _, sub := range ch.Dependencies() {
		text = append(text, templateText(sub)...)
	}
	return text
}

func classifyFile(name string, data, templates []byte) (_ usable.File, isRead bool) {
	switch {
	case strings.HasPrefix(name, "charts/"), path.Base(name) == "NOTES.txt", name == ChartFile:
		return usable.File{}, false
	case strings.HasPrefix(name, "templates/"):
		isHelper := strings.HasPrefix(path.Base(name), "_")
		return usable.File{State: usable.Template(name, data), HasObjects: !isHelper}, true
	case strings.HasPrefix(name, "crds/") && manifest.HasExtension(name):
		// CRDs are large, and the render parses them anyway.
		state := usable.Settings(data)
		if state == usable.Filled && !bytes.Contains(manifest.ToUTF8(data), []byte("apiVersion")) {
			state = usable.NoObjects
		}
		return usable.File{State: state, HasObjects: true}, true
	case slices.Contains([]string{"values.yaml", "values.schema.json", "requirements.yaml", ignore.HelmIgnore}, name):
		return usable.File{State: usable.Settings(data)}, true
	}
	return usable.File{State: usable.Data(name, data)}, mayEmbed(templates, name)
}

// auxiliary matches a chart's documentation, tests and lock files.
var auxiliary = regexp.MustCompile(`(?i)^(\.|(ci|tests|docs)/|readme|license|owners|chart\.lock|requirements\.lock)` +
	`|\.(md|png|jpe?g|gif|svg|ico|pdf)$`)

// mayEmbed reports whether the templates may read a file. In doubt it says yes, since a
// template can compute the name that it gives to .Files.
func mayEmbed(templates []byte, name string) bool {
	if !bytes.Contains(templates, []byte(".Files")) {
		return false
	}
	if !auxiliary.MatchString(name) {
		return true
	}
	top, _, inFolder := strings.Cut(name, "/")
	if inFolder {
		top = `"` + top + "/"
	}
	glob := "*" + path.Ext(name) + `"`
	return bytes.Contains(templates, []byte(top)) || bytes.Contains(templates, []byte(glob))
}
