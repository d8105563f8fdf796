// Package helm renders a chart as `helm template --include-crds` does, with no
// cluster, network or environment.
package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
)

// ChartFile marks a folder as a chart.
const ChartFile = "Chart.yaml"

// Limits on a chart with all its dependencies, unpacked.
const (
	maxSize    = 64 << 20
	maxNesting = 16
)

// Reader returns the files below a folder of the repository.
type Reader func(dir string) (tree.Files, error)

// Chart is a loaded chart. It is safe for concurrent use.
type Chart struct {
	root     *chart.Chart // Helm changes what it renders, so each render takes a copy
	schemas  schemas
	secrets  secretKeys
	warnings []string
	parsed   parseCache
	files    []usable.File
	looksUp  bool
}

// Gather reads every folder that the chart in dir needs.
func Gather(dir string, read Reader) error {
	_, err := (&assembler{read: read}).load(dir, 0)
	return err
}

// Load reads the chart in dir with its dependencies.
func Load(dir string, read Reader) (*Chart, error) {
	a := assembler{read: read}
	root, err := a.load(dir, 0)
	if err != nil {
		return nil, err
	}
	if root.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s: %s is a library chart, which renders nothing; use a chart that depends on it", ChartFile, root.Name())
	}
	c := &Chart{root: root, schemas: schemas{}, secrets: secretKeys{}, warnings: a.warnings}
	if err := c.classify(root, ".", nil); err != nil {
		return nil, err
	}
	c.prepare(root)
	return c, nil
}

// Name returns the name in Chart.yaml.
func (c *Chart) Name() string { return c.root.Name() }

// Version returns the version in Chart.yaml.
func (c *Chart) Version() string { return c.root.Metadata.Version }

// MayLookUp reports whether a template of the chart or of a subchart mentions lookup.
func (c *Chart) MayLookUp() bool { return c.looksUp }

// prepare does the work that is the same for every site.
func (c *Chart) prepare(ch *chart.Chart) {
	c.schemas.add(ch.Schema)
	for _, template := range ch.Templates {
		c.secrets.add(template.Data)
		c.looksUp = c.looksUp || bytes.Contains(template.Data, []byte("lookup"))
	}
	for _, sub := range ch.Dependencies() {
		c.prepare(sub)
	}
}

type assembler struct {
	read     Reader
	size     int
	warnings []string
}

func (a *assembler) load(dir string, depth int) (*chart.Chart, error) {
	files, err := a.read(dir)
	if err != nil {
		return nil, err
	}
	if _, ok := files[ChartFile]; !ok {
		return nil, errors.New("the folder has no " + ChartFile)
	}
	kept, err := a.chartFiles(files)
	if err != nil {
		return nil, err
	}
	if err := a.measure(kept, depth); err != nil {
		return nil, err
	}
	ch, err := loader.LoadFiles(kept)
	if err != nil {
		return nil, explainLoading(kept, err)
	}
	if version := ch.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return nil, fmt.Errorf("%s: apiVersion must be v1 or v2, not %.100q", ChartFile, version)
	}
	return ch, a.link(ch, dir, depth)
}

// backup matches an old copy of a template, which Helm would run like any other.
var backup = regexp.MustCompile(`^(charts/[^/]+/)*templates/.*(~|#|\.(?i:bak|orig|rej))$`)

// chartFiles applies .helmignore.
func (a *assembler) chartFiles(files tree.Files) ([]*archive.BufferedFile, error) {
	patterns, err := manifest.DecodeText(ignore.HelmIgnore, files[ignore.HelmIgnore])
	if err != nil {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(patterns))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	ignoresFolder := func(dir string) bool { return rules.Ignore(dir, entry{dir: true}) }
	var kept []*archive.BufferedFile
	for _, name := range files.Paths() {
		if rules.Ignore(name, entry{}) || slices.ContainsFunc(tree.Parents(name), ignoresFolder) {
			continue
		}
		if backup.MatchString(name) {
			a.warnings = append(a.warnings, name+": left out: a backup of a template")
			continue
		}
		data, err := contentForHelm(name, files[name])
		if err != nil {
			return nil, err
		}
		kept = append(kept, &archive.BufferedFile{Name: name, Data: data})
	}
	return kept, nil
}

// contentForHelm decodes the files that Helm reads as text. The others keep their
// bytes, since a template may embed them.
func contentForHelm(name string, data []byte) ([]byte, error) {
	if textFile.MatchString(name) {
		return manifest.DecodeText(name, data)
	}
	// Helm's loader would fail on a pointer with a message that hides the cause.
	if dependencyFile.MatchString(name) {
		if err := manifest.RefuseLFS(name, data); err != nil {
			return nil, err
		}
	}
	// The helm program drops this mark from every file.
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

var (
	textFile = regexp.MustCompile(`^(charts/[^/]+/)*((Chart|values)\.yaml|values\.schema\.json|` +
		`templates/.*|crds/.*\.(?i:ya?ml|json))$`)
	dependencyFile = regexp.MustCompile(`^(charts/[^/]+/)*(requirements\.yaml|(Chart|requirements)\.lock|charts/[^/]+\.tgz)$`)
)

// entry is all that Helm's ignore rules ask of a file.
type entry struct {
	fs.FileInfo
	dir bool
}

func (e entry) IsDir() bool { return e.dir }

// measure enforces the size limit. It looks into archives, since Helm limits each but not their sum.
func (a *assembler) measure(files []*archive.BufferedFile, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("dependencies are nested more than %d deep, or form a cycle", maxNesting)
	}
	for _, file := range files {
		a.size += len(file.Data)
		if a.size > maxSize {
			return fmt.Errorf("the chart and its dependencies unpack to more than %d MiB", maxSize>>20)
		}
		if path.Ext(file.Name) != ".tgz" || path.Base(path.Dir(file.Name)) != "charts" {
			continue
		}
		packed, err := archive.LoadArchiveFiles(bytes.NewReader(file.Data))
		if err == nil {
			err = a.measure(packed, depth+1)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", file.Name, err)
		}
	}
	return nil
}

// link adds the file:// dependencies that charts/ lacks, as `helm dependency
// build` would. The dir of a chart from an archive is "".
func (a *assembler) link(ch *chart.Chart, dir string, depth int) error {
	vendored := slices.Clone(ch.Dependencies())
	// Helm's loader leaves them in the order of a map.
	slices.SortFunc(vendored, func(x, y *chart.Chart) int {
		return cmp.Or(strings.Compare(x.Name(), y.Name()), strings.Compare(x.Metadata.Version, y.Metadata.Version))
	})
	ch.SetDependencies(vendored...)
	for _, sub := range vendored {
		if err := a.link(sub, folderOf(sub, dir), depth+1); err != nil {
			return fmt.Errorf("subchart %s: %w", sub.Name(), err)
		}
	}
	linked := map[string]bool{}
	for _, dep := range ch.Metadata.Dependencies {
		ref, isLocal := strings.CutPrefix(dep.Repository, "file://")
		switch {
		case slices.ContainsFunc(vendored, func(sub *chart.Chart) bool { return sub.Name() == dep.Name }):
		case isLocal && dir != "":
			if from := path.Join(dir, ref); !linked[from] {
				linked[from] = true
				if err := a.linkLocal(ch, dep, from, depth); err != nil {
					return fmt.Errorf("%s: dependency %q at %.200q: %w", ChartFile, dep.Name, dep.Repository, err)
				}
			}
		case depth == 0:
			return fmt.Errorf("%s: the dependency %q is not in charts/, and Sluice downloads nothing; "+
				"run `helm dependency build` and commit charts/", ChartFile, dep.Name)
		default: // Helm renders such a chart, whose parent often brings the same library.
			warning := fmt.Sprintf("subchart %s: left out: its dependency %q is not in its charts/", ch.Name(), dep.Name)
			a.warnings = append(a.warnings, warning)
		}
	}
	return nil
}

func (a *assembler) linkLocal(parent *chart.Chart, dep *chart.Dependency, dir string, depth int) error {
	if strings.HasPrefix(dep.Repository, "file:///") {
		return errors.New("the path must be relative")
	}
	sub, err := a.load(dir, depth+1)
	switch {
	case err != nil:
		return err
	case sub.Name() != dep.Name:
		return fmt.Errorf("the chart there is named %q", sub.Name())
	case dep.Version == "":
		dep.Version = sub.Metadata.Version
	case !chartutil.IsCompatibleRange(dep.Version, sub.Metadata.Version):
		return fmt.Errorf("the chart there has version %s, not %s", sub.Metadata.Version, dep.Version)
	}
	parent.AddDependency(sub)
	return nil
}

// folderOf finds a subchart's folder, which need not have the chart's name.
func folderOf(sub *chart.Chart, parentDir string) string {
	if parentDir == "" {
		return ""
	}
	var own []byte
	for _, file := range sub.Raw {
		if file.Name == ChartFile {
			own = file.Data
		}
	}
	for _, file := range sub.Parent().Raw {
		if ok, _ := path.Match("charts/*/"+ChartFile, file.Name); ok && bytes.Equal(file.Data, own) {
			return path.Join(parentDir, path.Dir(file.Name))
		}
	}
	return ""
}

// clone copies the parts of a chart that Helm changes as it resolves dependencies.
func clone(ch *chart.Chart) *chart.Chart {
	out, metadata := *ch, *ch.Metadata
	out.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dep := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dep)
	}
	out.SetDependencies()
	for _, sub := range ch.Dependencies() {
		out.AddDependency(clone(sub))
	}
	return &out
}
