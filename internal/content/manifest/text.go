package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	byteOrderMark = []byte("\ufeff")
	// Joining files leaves their marks at the start of a line.
	innerMarks = regexp.MustCompile(`(?m)^\x{feff}+`)
	crlf, lf   = []byte("\r\n"), []byte("\n")
)

// DecodeText returns a file's content as UTF-8 with no byte order mark, and
// with lines that end in LF or CRLF. It refuses a Git LFS pointer.
func DecodeText(name string, data []byte) ([]byte, error) {
	if err := RefuseLFS(name, data); err != nil {
		return nil, err
	}
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("%s:1: %w", name, err)
		}
		// The decoder puts this character in the place of what it cannot read.
		if at := bytes.IndexRune(data, utf8.RuneError); at >= 0 {
			return nil, fmt.Errorf("%s:%d: the text is damaged or cut short; save the file as UTF-8", name, lineAt(data, at))
		}
	}
	if bytes.Count(data, crlf[:1]) != bytes.Count(data, crlf) {
		data = bytes.ReplaceAll(withLF(data), crlf[:1], lf)
	}
	if bytes.Contains(data, byteOrderMark) {
		data = innerMarks.ReplaceAll(data, nil)
	}
	if at := unreadable(data); at >= 0 {
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8; save the file as UTF-8", name, lineAt(data, at))
	}
	return data, nil
}

// wideEncoding returns the encoding that a byte order mark announces, unless
// that is UTF-8.
func wideEncoding(data []byte) encoding.Encoding {
	switch start := string(data[:min(len(data), 4)]); {
	case start == "\xff\xfe\x00\x00", start == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return nil
}

// unreadable returns the offset of the first line that is not UTF-8 text, or -1.
func unreadable(data []byte) int {
	offset := 0
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return offset
		}
		offset += len(line)
	}
	return -1
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], lf) }

func withLF(text []byte) []byte {
	if !bytes.Contains(text, crlf) {
		return text
	}
	return bytes.ReplaceAll(text, crlf, lf)
}
