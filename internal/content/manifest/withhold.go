package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// withheldMark starts the stand-in for a document. The document's digest follows.
const withheldMark = "# withheld by Sluice: "

// contentMark starts a line of a stand-in for each of its Secrets. It recognizes
// one that encryption has since moved to another file, and written in another style.
const contentMark = "# content: "

// Withhold returns rendered with a stand-in for each document that has a plain
// Secret whose values published does not show. A stand-in has the Secret's name
// and keys, so that a merge which starts from it finds the same conflicts.
// It also returns the values that it has taken out.
func Withhold(rendered, published tree.Files) (_ tree.Files, values []string) {
	shown := map[ID]any{}
	for name, data := range published {
		for _, o := range plainSecretsIn(name, data) {
			shown[o.ID()] = contentOf(o)
		}
	}
	files := mapDocuments(rendered, func(name string, document []byte) []byte {
		secrets := plainSecretsIn(name, document)
		hidden := func(o *Object) bool { return !reflect.DeepEqual(shown[o.ID()], contentOf(o)) }
		if IsWithheld(document) || !slices.ContainsFunc(secrets, hidden) {
			return document
		}
		for _, o := range secrets {
			values = append(values, o.SecretValues()...)
		}
		return standIn(document, secrets)
	})
	return files, values
}

// Unwithhold is the inverse of Withhold, for the documents that render still has.
func Unwithhold(files, render tree.Files) tree.Files {
	if !HasWithheld(files) {
		return files
	}
	byMark := map[string][]byte{}
	for _, name := range render.Paths() {
		for _, document := range Documents(render[name]) {
			byMark[markOf(document)] = document
		}
		if file, _ := Read(name, render[name]); len(file.Objects) == 1 && file.Objects[0].IsPlainSecret() {
			byMark[contentMarkOf(file.Objects[0])] = render[name]
		}
	}
	return mapDocuments(files, func(_ string, document []byte) []byte {
		mark, _, _ := bytes.Cut(document, lf)
		if original, ok := byMark[string(mark)]; ok {
			return original
		}
		if secrets := sameSecrets(document, byMark); secrets != nil {
			return bytes.Join(secrets, []byte("---\n"))
		}
		return document
	})
}

// sameSecrets returns the text of each Secret that a stand-in is for, or nil unless byMark has them all.
func sameSecrets(document []byte, byMark map[string][]byte) (secrets [][]byte) {
	if !IsWithheld(document) {
		return nil
	}
	for line := range strings.SplitSeq(string(document), "\n") {
		if !strings.HasPrefix(line, contentMark) {
			continue
		}
		if byMark[line] == nil {
			return nil
		}
		secrets = append(secrets, byMark[line])
	}
	return secrets
}

// HasWithheld reports whether any file has a stand-in.
func HasWithheld(files tree.Files) bool {
	for _, data := range files {
		if bytes.Contains(data, []byte(withheldMark)) {
			return true
		}
	}
	return false
}

// IsWithheld reports whether a document is a stand-in.
func IsWithheld(document []byte) bool { return bytes.HasPrefix(document, []byte(withheldMark)) }

// Documents cuts a file into its documents and the lines between them.
func Documents(data []byte) (parts [][]byte) {
	start, end := 0, 0
	for line := range bytes.Lines(data) {
		switch kind, _ := classify(line); kind {
		case noOpener:
		case inlineMarker:
			parts = append(parts, data[start:end])
			start = end
		default:
			parts = append(parts, data[start:end], line)
			start = end + len(line)
		}
		end += len(line)
	}
	return append(parts, data[start:])
}

func mapDocuments(files tree.Files, change func(name string, document []byte) []byte) tree.Files {
	out := maps.Clone(files)
	for name, data := range files {
		if !mayHoldSecret(data) {
			continue
		}
		documents := Documents(data)
		for i, document := range documents {
			documents[i] = change(name, document)
		}
		out[name] = bytes.Join(documents, nil)
	}
	return out
}

func markOf(document []byte) string {
	return fmt.Sprintf("%s%x", withheldMark, sha256.Sum256(document))
}

func contentMarkOf(secret *Object) string {
	content, err := json.Marshal(Value(secret.Node))
	if err != nil {
		content = fmt.Append(nil, Value(secret.Node)) // JSON has no infinity.
	}
	return fmt.Sprintf("%s%x", contentMark, sha256.Sum256(content))
}

func standIn(document []byte, secrets []*Object) []byte {
	text := []byte(markOf(document) + "\n")
	for _, o := range secrets {
		text = append(text, contentMarkOf(o)+"\n"...)
	}
	text = append(text, "apiVersion: v1\nkind: List\nitems:\n"...)
	for _, o := range secrets {
		text = fmt.Appendf(text, "- apiVersion: v1\n  kind: Secret\n  metadata:\n    name: %q\n", o.Name())
		if namespace := o.ID().Namespace; namespace != "" {
			text = fmt.Appendf(text, "    namespace: %q\n", namespace)
		}
		for _, field := range []string{"data", "stringData"} {
			keys := slices.Sorted(maps.Keys(TextMap(o.Node, field)))
			if len(keys) > 0 {
				text = fmt.Appendf(text, "  %s:\n", field)
			}
			for _, key := range keys {
				text = fmt.Appendf(text, "    %q: withheld\n", key)
			}
		}
	}
	return text
}

func contentOf(o *Object) any {
	return []any{Value(Get(o.Node, "data")), Value(Get(o.Node, "stringData")), o.Annotation(lastApplied)}
}

// plainSecretsIn returns nothing for a file that does not parse.
func plainSecretsIn(name string, data []byte) []*Object {
	if !mayHoldSecret(data) {
		return nil
	}
	file, _ := Read(name, data)
	return slices.DeleteFunc(file.Objects, func(o *Object) bool { return !o.IsPlainSecret() })
}

// mayHoldSecret spares most files from being parsed. A file with a zero byte is
// not UTF-8, so a search cannot rule it out.
func mayHoldSecret(data []byte) bool {
	return bytes.Contains(data, []byte("Secret")) || bytes.IndexByte(data, 0) >= 0
}
