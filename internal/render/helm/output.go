package helm

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

var (
	// separator splits documents as Helm does, even where a template wrote a key right after "---".
	separator = regexp.MustCompile(`(?m)^---[ \t]*`)
	// keepsBlankLines matches the head of a block scalar such as "|+".
	keepsBlankLines = regexp.MustCompile(`[|>]\d?\+`)
)

// addTemplate keeps the documents of a template's output that are to be applied.
func (p *pass) addTemplate(name, text string) {
	if strings.Contains(text, "mac: ENC[") || strings.Contains(text, `"mac": "ENC[`) { // SOPS signed these very bytes.
		p.texts[name] = text
		return
	}
	var kept []string
	for _, document := range split(strings.TrimLeftFunc(text, unicode.IsSpace)) {
		document = strings.TrimLeftFunc(document, unicode.IsSpace)
		if !strings.Contains(document, "+") || !keepsBlankLines.MatchString(document) {
			document = strings.TrimRight(document, "\n")
		}
		document += "\n"
		if hasContent(document) && p.keeps(name, document) {
			kept = append(kept, document)
		}
	}
	p.texts[name] = strings.Join(kept, "---\n")
}

// keeps reports whether a document is kept: only some hooks are not.
func (p *pass) keeps(name, document string) bool {
	if !strings.Contains(document, hook.HelmAnnotation) {
		return true
	}
	document = withLastKeys(name, document)
	if p.job.release.SkipHooks {
		node, _ := manifest.ParseValue(name, document) // A syntax error is reported when the whole file is read.
		return manifest.Get(node, "metadata", "annotations", hook.HelmAnnotation) == nil
	}
	return p.publishes(name, document)
}

// withLastKeys rewrites a document that repeats a key, so that a strict parser reads it.
func withLastKeys(name, document string) string {
	file, _ := manifest.ReadLastKeys(name, []byte(document))
	if len(file.Repeated) == 0 {
		return document
	}
	text, err := manifest.EncodeAll(file.Objects)
	if err != nil {
		return document
	}
	return string(text)
}

func split(text string) []string {
	if !strings.Contains(text, "---") {
		return []string{text}
	}
	return separator.Split(text, -1)
}

func hasContent(document string) bool {
	for line := range strings.Lines(document) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			return true
		}
	}
	return false
}

func (p *pass) warnf(format string, args ...any) {
	if warning := oneLine(fmt.Sprintf(format, args...)); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

// parse turns a pass's text into objects.
func (c *Chart) parse(p *pass) (Output, error) {
	files := map[string]manifest.File{}
	add := func(name string, file manifest.File) {
		if len(file.Objects) == 0 {
			p.warnf("%s: left out: holds no Kubernetes object", name)
		} else {
			files[name] = file
		}
		if len(file.Repeated) > 0 { // A line number would differ from site to site.
			p.warnf("%s: repeats %s; the last value counts, as in Helm", name, summarize(file.Repeated, ", "))
		}
	}
	// A subchart under two aliases brings its CRDs twice, and Helm installs them once.
	var seen [][]byte
	for _, crd := range p.crds {
		if slices.ContainsFunc(seen, func(data []byte) bool { return bytes.Equal(data, crd.File.Data) }) {
			continue
		}
		seen = append(seen, crd.File.Data)
		name := c.relative(crd.Filename)
		file, err := c.parsed.read(name, crd.File.Data)
		if err != nil {
			return Output{}, err
		}
		add(name, file)
	}
	for _, name := range slices.Sorted(maps.Keys(p.texts)) {
		if p.texts[name] == "" {
			continue
		}
		file, err := c.parsed.read(name, []byte(withoutLoneCR(p.texts[name])))
		if err != nil {
			return Output{}, fmt.Errorf("%w (lines count in the template's output)", err)
		}
		add(name, file)
	}
	return Output{Files: files, Warnings: slices.Concat(c.warnings, p.warnings)}, nil
}

// withoutLoneCR ends every line in LF if any ends in CR alone, which YAML allows.
// Templates write such lines: .Files.Lines leaves the CR of a CRLF file on each.
func withoutLoneCR(output string) string {
	if strings.Count(output, "\r") == strings.Count(output, "\r\n") {
		return output
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(output)
}

// parseCache holds each file's first text, so that sites share the objects of
// CRDs and of every template that does not depend on them.
type parseCache struct{ first sync.Map }

type parsedFile struct {
	text []byte
	file manifest.File
}

func (c *parseCache) read(name string, text []byte) (manifest.File, error) {
	if first, ok := c.first.Load(name); ok && bytes.Equal(first.(parsedFile).text, text) {
		return first.(parsedFile).file, nil
	}
	if err := tree.CheckPath(name); err != nil { // An archive can hold any name.
		return manifest.File{}, err
	}
	file, err := manifest.ReadLastKeys(name, text)
	if err == nil {
		c.first.LoadOrStore(name, parsedFile{text, file})
	}
	return file, err
}
