// Package kustomize builds overlays in memory, with no plugin, program or
// network, and applies patches as kustomize does.
package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Limits on what a build reads. A base counts each time that it is included.
const (
	maxReads = 10_000
	maxSize  = 64 << 20
)

// IsKustomization reports whether kustomize looks for a file of this name.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Reader returns a file of the repository. Its error for a folder, as for a
// missing file, is fs.ErrNotExist.
type Reader func(name string) ([]byte, error)

// Gather reads every file that the overlay in dir needs, except in the folders
// of the charts that it inflates, which it returns.
func Gather(dir string, read Reader) (charts []string, _ error) {
	g, err := gather(dir, read)
	return g.chartDirs(), err
}

// role is what a kustomization takes a file for.
type role int

const (
	asResource role = iota
	asPlugin        // the config of a built-in generator or transformer
	asYAML          // a patch, replacements, or a schema
	asData
	asEnv
	asValues // of a chart
)

// gatherer follows every reference that kustomize would. Kustomize has no switch
// that keeps it from fetching a URL, so none may reach it.
type gatherer struct {
	dir            string
	read           Reader
	files          tree.Files
	roles          map[string][]role
	kustomizations map[string]*types.Kustomization
	factory        *resmap.Factory
	open           []string // the folders being visited
	runner         string   // the innermost of them that is not a folder of plugins
	namespace      string   // of the innermost of them that has one
	releases       []*release
	reads, size    int
	// copiesValues is set if one object's value can reach another object.
	copiesValues bool
	literals     []string // of generated Secrets
}

func gather(dir string, read Reader) (*gatherer, error) {
	defer useDefaultSchema()()
	g := &gatherer{
		dir: dir, read: read, files: tree.Files{}, roles: map[string][]role{},
		kustomizations: map[string]*types.Kustomization{},
		factory:        resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()),
	}
	return g, g.folder(dir, asResource)
}

// label names a file as the overlay's author sees it.
func (g *gatherer) label(name string) string { return label(g.dir, name) }

func label(dir, name string) string {
	if relative, err := filepath.Rel(dir, name); err == nil {
		return filepath.ToSlash(relative)
	}
	return name
}

func (g *gatherer) load(name string) ([]byte, error) {
	data, ok := g.files[name]
	if !ok {
		var err error
		if data, err = g.read(name); err != nil {
			return nil, err
		}
		if err := manifest.RefuseLFS(g.label(name), data); err != nil {
			return nil, err
		}
		g.files[name] = data
	}
	g.reads++
	g.size += len(data)
	if g.size > maxSize || g.reads > maxReads {
		return nil, fmt.Errorf("the overlay includes more than %d files or %d MiB", maxReads, maxSize>>20)
	}
	return data, nil
}

// folder visits a kustomization, whose resources play the given role.
func (g *gatherer) folder(dir string, as role) error {
	if slices.Contains(g.open, dir) {
		return errors.New("the kustomization includes itself")
	}
	open, runner, namespace := g.open, g.runner, g.namespace
	defer func() {
		g.open = open
		g.runner = runner
		g.namespace = namespace
	}()
	g.open = append(g.open, dir)
	if as != asPlugin {
		g.runner = dir
	}
	name, err := g.findKustomization(dir)
	if err != nil {
		return err
	}
	k, err := g.parse(name)
	if err != nil {
		return err
	}
	// Anything more could write a URL into a config after it has been looked at.
	if as == asPlugin && !reflect.DeepEqual(*k, types.Kustomization{TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources}) {
		return fmt.Errorf("%s: a folder of generators or transformers may only list resources", g.label(name))
	}
	g.namespace = cmp.Or(k.Namespace, g.namespace)
	refs, err := g.references(k, as)
	if err == nil {
		err = g.follow(dir, refs)
	}
	if err == nil {
		err = g.charts(name, k)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", g.label(name), err)
	}
	return nil
}

func (g *gatherer) findKustomization(dir string) (string, error) {
	var found []string
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		switch _, err := g.load(path.Join(dir, base)); {
		case err == nil:
			found = append(found, base)
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	switch len(found) {
	case 0:
		return "", errors.New("no such file, and no such folder with a kustomization")
	case 1:
		return path.Join(dir, found[0]), nil
	}
	return "", fmt.Errorf("the folder has both %s and %s", found[0], found[1])
}

func (g *gatherer) parse(name string) (*types.Kustomization, error) {
	if k, ok := g.kustomizations[name]; ok {
		return k, nil
	}
	if _, err := parseDocuments(g.label(name), string(g.files[name])); err != nil {
		return nil, err
	}
	k := new(types.Kustomization)
	err := k.Unmarshal(g.files[name])
	if err == nil {
		err = complete(k)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s has the wrong type", mismatch.Field)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.label(name), err)
	}
	g.kustomizations[name] = k
	return k, nil
}

// complete gives a kustomization its defaults, and checks it as kustomize would.
func complete(k *types.Kustomization) error {
	if len(k.HelmChartInflationGenerator) > 0 { // Kustomize would drop some of its fields in silence.
		return errChartGenerator
	}
	k.FixKustomization()
	if problems := k.EnforceFields(); len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return k.CheckEmpty()
}

var errChartGenerator = errors.New("HelmChartInflationGenerator is refused; list the chart under helmCharts")

// remote matches all that kustomize would download or clone.
var remote = regexp.MustCompile(`(?is)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

// credentials reaches to the last @, since a password can hold a slash.
var credentials = regexp.MustCompile(`//.*@`)

func (g *gatherer) follow(dir string, refs references) error {
	for _, ref := range refs {
		if ref.as == asPlugin && ref.field != "resources" {
			if err := checkInline(ref.field, ref.path); err != nil {
				return err
			}
			if configs, err := g.factory.NewResMapFromBytes([]byte(ref.path)); err == nil {
				if err := g.plugins(configs); err != nil {
					return fmt.Errorf("%s: %w", ref.field, err)
				}
				continue
			}
		}
		if err := g.visit(dir, ref); err != nil {
			// What should have been an inline patch can hold a Secret's values.
			shown, _, _ := strings.Cut(credentials.ReplaceAllString(ref.path, "//"), "\n")
			return fmt.Errorf("%s: %.200q: %w", ref.field, shown, err)
		}
	}
	return nil
}

// checkInline reads an entry that may be YAML in place of a path. Gathering runs outside the
// render workers, and kustomize's reader has no limit on aliases.
func checkInline(field, entry string) error {
	if !strings.ContainsAny(entry, ":[{\n") {
		return nil
	}
	_, err := parseDocuments(field, entry)
	return err
}

func (g *gatherer) visit(dir string, ref reference) error {
	switch {
	case remote.MatchString(ref.path):
		return errors.New("a remote base or file is refused; copy it into the repository")
	case path.IsAbs(ref.path):
		return errors.New("the path must be relative")
	}
	name := path.Join(dir, ref.path)
	data, err := g.load(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && (ref.as == asResource || ref.as == asPlugin):
		return g.folder(name, ref.as)
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file")
	case err != nil:
		return err
	case ref.as == asEnv && bytes.Contains(data, []byte("\nsops_mac=")):
		return errors.New("a generator cannot read a file that SOPS encrypted; list an encrypted Secret under resources")
	case ref.as == asEnv && strings.EqualFold(ref.field, "secretGenerator"):
		if err := checkSecretEnv(data); err != nil {
			return err
		}
	}
	g.roles[name] = append(g.roles[name], ref.as)
	if ref.as != asPlugin {
		return nil
	}
	if _, err := parseDocuments(g.label(name), string(data)); err != nil {
		return err
	}
	configs, err := g.factory.NewResMapFromBytes(data)
	if err != nil {
		return errors.New("not the config of a generator or transformer")
	}
	return g.plugins(configs)
}

// checkSecretEnv refuses a line that kustomize would take for a key as a whole. It may be a password, and keys are not encrypted.
func checkSecretEnv(data []byte) error {
	for i, line := range strings.Split(strings.TrimPrefix(string(manifest.ToUTF8(data)), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if key, _, ok := strings.Cut(line, "="); !ok || key != "" && !manifest.IsDataKey(key) {
			return fmt.Errorf("line %d is not of the form KEY=value, with a key of letters, digits, '-', '_' and '.'", i+1)
		}
	}
	return nil
}
