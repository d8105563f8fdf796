package inventory

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleLines is how many lines may stand above the header.
const maxTitleLines = 50

// header is the line that names the columns.
type header struct {
	// above counts the lines before it, and offset their bytes.
	above, offset int
	delimiter     rune
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord = delimiter, -1
	r.TrimLeadingSpace = delimiter != '\t' // It would take an empty cell's tab for a space.
	return r
}

// findHeader returns the first line that has the cell "name", with any delimiter.
func findHeader(text string) (h header, found bool) {
	for line := range strings.Lines(text) {
		for _, h.delimiter = range ",;\t" {
			r := newReader(line, h.delimiter)
			r.LazyQuotes = true // A title is no CSV, and a heading can go on in the next line.
			cells, _ := r.Read()
			if slices.ContainsFunc(cells, func(cell string) bool { return Column(cell) == nameColumn }) {
				return h, true
			}
		}
		h.above++
		h.offset += len(line)
		if h.above > maxTitleLines {
			break
		}
	}
	return h, false
}

func (b *builder) readCSV(text string) error {
	h, found := findHeader(text)
	if !found {
		return b.errorAt(1, fmt.Errorf("no header has the column %q, between commas, semicolons or tabs", nameColumn))
	}
	r := newReader(text[h.offset:], h.delimiter)
	var headings []string
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return b.errorAt(h.above+bad.StartLine, fmt.Errorf(
				"%w: the file is cut off, a quote in a cell is not doubled, or something stands outside a cell's quotes", bad.Err))
		}
		line, _ := r.FieldPos(0)
		line += h.above
		for i := range cells {
			cells[i] = trim(cells[i])
		}
		if headings == nil {
			headings = cells[:used(cells)]
			err = b.setHeadings(headings)
		} else if used(cells) > 0 {
			err = b.addCells(line, h, headings, cells)
		}
		if err != nil {
			return b.errorAt(line, err)
		}
	}
}

// used counts the cells up to the last that is not empty. Spreadsheets pad every row to the widest.
func used(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// setHeadings leaves out the columns that have none, such as a margin or row numbers.
func (b *builder) setHeadings(headings []string) error {
	var columns []string
	for _, heading := range headings {
		if heading != "" {
			columns = append(columns, Column(heading))
		}
	}
	return b.setColumns(columns)
}

func (b *builder) addCells(line int, h header, headings, cells []string) error {
	if len(cells) < len(headings) {
		return fmt.Errorf("the row has %d of %d cells: it is short, or the file is cut off", len(cells), len(headings))
	} else if used(cells) > len(headings) {
		return fmt.Errorf("the row has %d cells, and the header in line %d has %d: put quotes around a cell that holds the delimiter",
			used(cells), h.above+1, len(headings))
	}
	kept := make([]string, 0, len(b.Columns))
	for i, heading := range headings {
		if heading != "" {
			kept = append(kept, cells[i])
		}
	}
	return b.add(line, kept)
}
