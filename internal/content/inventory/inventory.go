// Package inventory reads a table of sites, as spreadsheets and people write it. Every cell stays a string.
package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// The limits on a file.
const (
	MaxBytes   = 32 << 20
	maxRows    = 200_000
	maxColumns = 256
	maxName    = 253
)

// nameColumn names each row's site.
const nameColumn = "name"

// sums matches, in lower case, what spreadsheets write before a row of sums, such as "Total" or "Norway Total".
var sums = regexp.MustCompile(`^(sum|summe|summa)$|(^| )((sub)?totals?|totale|totaal|totalt|(gesamt)?ergebnis)$`)

// separator cannot be in a cell, since text with it is refused.
const separator = "\x00"

// Table is an inventory with at least one row. It must not be changed.
type Table struct {
	// Columns are in lower case.
	Columns []string
	Rows    []Row
}

// Row is one site. Two rows are equal if their columns and cells are, wherever they stand.
type Row struct{ columns, cells string }

// Data returns the cells by column, and the one that names the site.
func (r Row) Data() (data map[string]string, name string) {
	data = map[string]string{}
	cells := strings.Split(r.cells, separator)
	for i, column := range strings.Split(r.columns, separator) {
		data[column] = cells[i]
	}
	return data, data[nameColumn]
}

// Column returns the name under which a row has the column with this heading.
func Column(heading string) string { return strings.ToLower(trim(heading)) }

// trim also removes the spaces without a width, which come with text that is pasted from a web page.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

// Read reads a file as YAML if its name says YAML or JSON, and else as CSV. Its errors name the file and the line.
func Read(name string, data []byte) (*Table, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, MaxBytes>>20)
	}
	text, err := manifest.DecodeText(name, data)
	if err != nil {
		return nil, err
	}
	b := &builder{file: name, lines: map[string]int{}}
	switch {
	case len(bytes.TrimSpace(text)) == 0:
	case manifest.HasExtension(strings.ToLower(name)):
		err = b.readYAML(string(text))
	default:
		err = b.readCSV(string(text))
	}
	if err != nil {
		return nil, err
	} else if len(b.Rows) == 0 {
		return nil, b.errorAt(max(1, bytes.Count(text, []byte("\n"))), errors.New("the file ends before its first site"))
	}
	return &b.Table, nil
}

// CheckWhole fails if a file has lost lines since an earlier version, and ends in the middle of one that
// this version had. A cut in the last column leaves a row that reads well, so only that comparison shows it.
func CheckWhole(name string, earlier, data []byte) error {
	earlier, data = manifest.ToUTF8(earlier), manifest.ToUTF8(data)
	ends, last := bytes.Count(data, []byte("\n")), openLine(data)
	if len(last) == 0 || ends >= bytes.Count(earlier, []byte("\n")) {
		return nil
	}
	wasLonger := false
	for line := range bytes.Lines(earlier) {
		if bytes.Equal(bytes.TrimSpace(line), last) {
			return nil
		}
		wasLonger = wasLonger || bytes.HasPrefix(bytes.TrimSpace(line), last)
	}
	if wasLonger {
		return fmt.Errorf("%s:%d: the file seems cut off in this line; if it is whole, end the line with a line break", name, ends+1)
	}
	return nil
}

// builder checks what both formats have in common.
type builder struct {
	Table
	file string
	// header is Columns as each Row has them.
	header string
	// lines holds the line of each site by its name in lower case, since not every file system tells the cases apart.
	lines map[string]int
}

func (b *builder) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", b.file, line, err)
}

func (b *builder) setColumns(columns []string) error {
	if len(columns) > maxColumns {
		return fmt.Errorf("there are more than %d columns", maxColumns)
	}
	for i, column := range columns {
		if slices.Contains(columns[:i], column) {
			return fmt.Errorf("the column %.80q is there twice", column)
		}
	}
	if !slices.Contains(columns, nameColumn) {
		return fmt.Errorf("there is no column %q", nameColumn)
	}
	b.Columns, b.header = columns, strings.Join(columns, separator)
	return nil
}

// add takes a cell for each column.
func (b *builder) add(line int, cells []string) error {
	name := cells[slices.Index(b.Columns, nameColumn)]
	key := strings.ToLower(name)
	switch {
	case len(b.Rows) == maxRows:
		return fmt.Errorf("there are more than %d rows", maxRows)
	case name == "":
		return errors.New("the row has no name")
	case key == nameColumn:
		return errors.New("the header is there again, as happens when files are joined")
	case strings.HasPrefix(name, "#"):
		return fmt.Errorf("%.80q looks commented out: delete the row, or leave it out with the target's filter", name)
	case sums.MatchString(key) && slices.Contains(cells, ""):
		return fmt.Errorf("%q looks like a spreadsheet's sum, and no site: delete the row", name)
	case len(name) > maxName, strings.Contains(name, "/"), strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%.80q cannot name a site: a name has at most %d bytes, in one line, and no slash", name, maxName)
	case b.lines[key] > 0:
		return fmt.Errorf("the name %q is in line %d too", name, b.lines[key])
	}
	b.lines[key] = line
	b.Rows = append(b.Rows, Row{b.header, strings.Join(cells, separator)})
	return nil
}

// openLine returns what follows the last line break.
func openLine(text []byte) []byte { return bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:]) }

// MayBeCut reports whether CheckWhole can fail for data.
func MayBeCut(data []byte) bool { return len(openLine(manifest.ToUTF8(data))) > 0 }

// LastWhole returns the last of a file's versions that a reader of one after the other has accepted, or nil.
func LastWhole(name string, versions [][]byte) (last []byte) {
	for _, data := range versions {
		if _, err := Read(name, data); err == nil && CheckWhole(name, last, data) == nil {
			last = data
		}
	}
	return last
}
