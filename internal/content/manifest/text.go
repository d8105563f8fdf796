package manifest

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	byteOrderMark = []byte("\ufeff")
	crlf          = []byte("\r\n")
	lf            = []byte("\n")
)

// ToUTF8 decodes a file as its byte order mark says, and drops the mark. A file
// without one is returned unchanged. ToUTF8 checks nothing, so use it only to
// search a file; text that is parsed or published must come from DecodeText.
func ToUTF8(data []byte) []byte {
	// The decoders never fail: they write U+FFFD for what they cannot read.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// DecodeText returns a file's content as UTF-8 with no byte order mark, and with
// lines that end in LF or CRLF. It refuses other text, and a Git LFS pointer.
func DecodeText(name string, data []byte) ([]byte, error) {
	text := ToUTF8(data)
	if err := RefuseLFS(name, text); err != nil {
		return nil, err
	}
	// In a file that was saved as UTF-8, U+FFFD is the author's and not the decoder's.
	savedAsUTF8 := utf8.Valid(data)
	number := 0
	for line := range bytes.Lines(text) {
		number++
		var problem string
		switch {
		case !utf8.Valid(line), bytes.IndexByte(line, 0) >= 0:
			problem = "the text is not UTF-8; save the file as UTF-8"
		case !savedAsUTF8 && bytes.ContainsRune(line, utf8.RuneError):
			problem = "the text is damaged or cut short; save the file as UTF-8"
		case bytes.HasPrefix(line, byteOrderMark):
			problem = "the line starts with a byte order mark, as happens when files are joined; remove the mark"
		case bytes.IndexByte(bytes.TrimSuffix(line, crlf), '\r') >= 0:
			problem = "the line has a CR with no LF after it; save the file with LF or CRLF line endings"
		default:
			continue
		}
		return nil, fmt.Errorf("%s:%d: %s", name, number, problem)
	}
	return text, nil
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], lf) }

func withLF(text []byte) []byte {
	if !bytes.Contains(text, crlf) {
		return text
	}
	return bytes.ReplaceAll(text, crlf, lf)
}
