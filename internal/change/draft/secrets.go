package draft

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/helm"
	"github.com/sluice-gitops/sluice/internal/text"
)

// ChartRenderer returns what a chart gives with its own values, which is nothing if it refuses them.
type ChartRenderer func(chart tree.Files) (tree.Files, error)

// CheckSecrets fails if d would write a Secret that repo refuses, in a file of
// its folder or in its lock.
func (d *Draft) CheckSecrets(repo *v1alpha1.Repository, get blob.Getter, renderChart ChartRenderer) error {
	if d.Write == nil {
		return nil
	}
	encrypts := repo.Spec.Encryption != nil && !d.Write.Tagged
	if !encrypts && !repo.Spec.RefusesPlainSecrets() {
		return nil
	}
	files, err := get.Files(d.Write.Output)
	if err != nil {
		return err
	}
	check := func(files tree.Files) error { return CheckBlueprintSecrets(repo, files, renderChart) }
	if encrypts {
		check = func(files tree.Files) error { return checkEncrypted(repo, files) }
		if err := d.checkRecipients(repo, files); err != nil {
			return err
		}
		if err := refuseLeak(d.Write.Leak, !repo.Spec.RefusesPlainSecrets()); err != nil {
			return err
		}
	}
	if err := check(files); err != nil || d.Write.Render == "" {
		return err
	}
	// The lock's patch leads back to the render, so it has what people took out.
	rendered, err := get.Files(d.Write.Render)
	if err != nil {
		return err
	}
	base, _ := manifest.Withhold(rendered, files)
	if err := check(base); err != nil {
		return fmt.Errorf("the lock would keep what an edit in Git took out of the blueprint: %w", err)
	}
	return nil
}

// CheckBlueprintSecrets fails if files, which may be a whole package, have a
// Secret that repo refuses.
func CheckBlueprintSecrets(repo *v1alpha1.Repository, files tree.Files, renderChart ChartRenderer) error {
	if !repo.Spec.RefusesPlainSecrets() {
		return nil
	}
	var names []string
	isChart := files[helm.ChartFile] != nil
	for _, name := range files.Paths() {
		names = append(names, secretsInFile(name, files[name], isChart)...)
		if isKustomization(name) {
			names = append(names, generatedSecrets(name, files)...)
		}
	}
	if len(names) == 0 && isChart {
		rendered, err := renderChart(files)
		if err != nil {
			return err
		}
		names = secretsOfChart(files, rendered)
	}
	if len(names) == 0 {
		return nil
	}
	return problem.Stall(v1alpha1.PlainSecretReason,
		"Repository %q refuses plain Secrets: encrypt %s with SOPS, or leave that out of the blueprint; "+
			"or set the Repository's spec.encryption, so that Sluice encrypts those that it renders for a site; "+
			"or set the Repository's spec.refusePlainSecrets to false, which publishes Secrets as they are",
		repo.Name, text.Names(names, len(names)))
}

// checkEncrypted fails if a folder that Sluice has encrypted still shows the values of a Secret.
func checkEncrypted(repo *v1alpha1.Repository, files tree.Files) error {
	var names []string
	for _, name := range files.Paths() {
		names = append(names, secretsInFile(name, files[name], false)...)
	}
	if len(names) == 0 {
		return nil
	}
	return problem.Stall(v1alpha1.PlainSecretReason,
		"Repository %q encrypts Secrets, but cannot encrypt %s: "+
			"make it a well-formed Secret in a file without encrypted objects, or remove it",
		repo.Name, text.Names(names, len(names)))
}

var secretKind = regexp.MustCompile(`(?m)^kind: *["']?Secret["']?\s*$`)

// secretsInFile reads a file of any name, since a whole package keeps its backups
// too. Markdown is left out for its examples.
func secretsInFile(name string, data []byte, inChart bool) (names []string) {
	data = manifest.ToUTF8(data)
	if !bytes.Contains(data, []byte("Secret")) || strings.EqualFold(path.Ext(name), ".md") {
		return nil
	}
	// Document by document, so that one which does not parse hides no other.
	for _, document := range manifest.Documents(data) {
		if manifest.IsWithheld(document) || !bytes.Contains(document, []byte("Secret")) {
			continue
		}
		ids, err := manifest.PlainSecrets(tree.Files{"document.yaml": document})
		isTemplate := inChart && bytes.Contains(document, []byte("{{")) && slices.Contains(strings.Split(name, "/"), "templates")
		if err != nil || isTemplate {
			if secretKind.Match(document) && hasLiteralValue(document) {
				names = append(names, "the Secret in "+name)
			}
			continue
		}
		for _, id := range ids {
			names = append(names, fmt.Sprintf("%s (%s)", id, name))
		}
		if len(ids) > 0 {
			continue
		}
		if stray := strayFields(name, document); len(stray) > 0 {
			names = append(names, stray...)
		} else if hidesSecret(document) {
			names = append(names, "the Secret in "+name)
		}
	}
	// A chart's comments are full of examples.
	if !inChart && commentsOutSecret(data) {
		names = append(names, "the Secret in the comments of "+name)
	}
	return names
}

var (
	valuesField  = regexp.MustCompile(`^(data|stringData):\s*$`)
	inlineValues = regexp.MustCompile(`(?m)^(data|stringData): *\{ *[^{}\s]`)
	keyAndValue  = regexp.MustCompile(`^[\w."'-]+: +[^\s|>#]`)
)

// hasLiteralValue reports whether the text of a Secret that cannot be parsed has
// a value which is written out, and does not come from a template's action.
func hasLiteralValue(document []byte) bool {
	inValues, indent := false, 0
	for line := range strings.Lines(string(document)) {
		content := strings.TrimSpace(line)
		depth := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case content == "", strings.HasPrefix(content, "{{"), strings.HasPrefix(content, "#"):
		case depth == 0:
			inValues, indent = valuesField.MatchString(content), 0
		case !inValues, indent > 0 && depth > indent: // A block's lines are not keys.
		case !keyAndValue.MatchString(content), strings.HasSuffix(content, ` ""`),
			strings.Contains(content, "{{"), strings.Contains(content, manifest.CipherPrefix):
			indent = depth
		default:
			return true
		}
	}
	return false
}

// generatedSecrets names the secretGenerators of a kustomization whose values
// stand among files in plain text.
func generatedSecrets(name string, files tree.Files) (names []string) {
	var k struct {
		SecretGenerator []types.SecretArgs `json:"secretGenerator"`
	}
	data, err := manifest.DecodeText(name, files[name])
	if err != nil || yaml.Unmarshal(data, &k) != nil {
		return nil // The render reports that.
	}
	isPlain := func(source string) bool {
		data := files[path.Join(path.Dir(name), source[strings.IndexByte(source, '=')+1:])]
		return len(data) > 0 && !bytes.Contains(data, []byte(manifest.CipherPrefix))
	}
	for _, g := range k.SecretGenerator {
		if len(g.LiteralSources) > 0 || slices.ContainsFunc(slices.Concat(g.FileSources, g.EnvSources, []string{g.EnvSource}), isPlain) {
			names = append(names, fmt.Sprintf("the values of the secretGenerator %q (%s)", g.Name, name))
		}
	}
	return names
}

// secretsOfChart names the Secrets that a chart renders from values which its own
// files hold. A value that chance or a site supplies is not committed with it.
func secretsOfChart(files, rendered tree.Files) (names []string) {
	objects, _ := manifest.Objects(rendered)
	inFiles := func(value string) bool {
		holds := func(name string) bool { return bytes.Contains(files[name], []byte(value)) }
		return len(value) >= manifest.MinSecretBytes && slices.ContainsFunc(files.Paths(), holds)
	}
	for _, o := range objects {
		if o.IsPlainSecret() && slices.ContainsFunc(o.SecretValues(), inFiles) {
			names = append(names, o.ID().String()+" (from the chart's own values)")
		}
	}
	return names
}
