package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"proofmap/inputs"
)

// A Table is a CSV file, cleaned of what spreadsheets add: a byte-order mark,
// empty rows and leading columns, spaces around fields, and a title.
type Table struct {
	Name   string   // as messages show it
	Header []string // set by FindHeader
	Rows   []Row

	decimalComma bool // some number can only be read with a decimal comma
}

// A Row is a line that holds something. Its last field is not empty.
type Row struct {
	Line   int
	Fields []string
}

// Field returns a field, which is empty past the row's end.
func (r Row) Field(column int) string {
	if column < len(r.Fields) {
		return r.Fields[column]
	}
	return ""
}

// ReadTable reads fields separated by commas, semicolons, tabs or bars.
func ReadTable(name string, content []byte) (*Table, error) {
	text, err := inputs.Text(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	rows, err := splitRows(text, findSeparator(text), math.MaxInt)
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, parse.StartLine, parse.Err)
	}
	// Titles, and Excel's "sep=;", are lone fields above the first wider row.
	rows = rows[max(0, slices.IndexFunc(rows, func(r Row) bool { return len(r.Fields)-r.margin() > 1 })):]
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: the table is empty", name)
	}
	t := &Table{Name: name, Rows: rows}
	margin := math.MaxInt
	for _, row := range rows {
		margin = min(margin, row.margin())
		t.decimalComma = t.decimalComma || slices.ContainsFunc(row.Fields, hasDecimalComma)
	}
	for i := range rows {
		rows[i].Fields = rows[i].Fields[margin:]
	}
	return t, nil
}

// margin counts the empty fields that a row starts with.
func (r Row) margin() int { return slices.IndexFunc(r.Fields, func(f string) bool { return f != "" }) }

// splitRows returns up to limit rows, and those before an error with it.
func splitRows(text []byte, separator rune, limit int) ([]Row, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	var rows []Row
	for len(rows) < limit {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		used := 0
		for i := range fields {
			if fields[i] = strings.TrimSpace(fields[i]); fields[i] != "" {
				used = i + 1
			}
		}
		if line, _ := reader.FieldPos(0); used > 0 {
			rows = append(rows, Row{line, fields[:used]})
		}
	}
	return rows, nil
}

// findSeparator picks the one that cuts the most of the first rows into equally
// many fields. A comma loses a tie, since it also occurs within numbers.
func findSeparator(text []byte) rune {
	best, most := ',', 0
	for _, separator := range "\t;|," {
		rows, _ := splitRows(text, separator, 50)
		widths := map[int]int{}
		for _, row := range rows {
			width := len(row.Fields)
			if widths[width]++; width > 1 && widths[width] > most {
				best, most = separator, widths[width]
			}
		}
	}
	return best
}

// FindHeader makes the first row that has all these names, in any letter case,
// the header. It drops that row and those above, and returns the names' columns.
func (t *Table) FindHeader(names ...string) ([]int, error) {
	for i, row := range t.Rows {
		if slices.ContainsFunc(names, func(name string) bool { return indexFold(row.Fields, name) < 0 }) {
			continue
		}
		t.Header, t.Rows = row.Fields, t.Rows[i+1:]
		return findColumns(fmt.Sprintf("%s:%d", t.Name, row.Line), t.Header, names)
	}
	return nil, fmt.Errorf("%s: no header row has the columns %q", t.Name, names)
}

func indexFold(list []string, name string) int {
	return slices.IndexFunc(list, func(s string) bool { return strings.EqualFold(s, name) })
}

// findColumns prefers an exact name to one in another letter case.
func findColumns(place string, header, names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		index := slices.Index[[]string]
		if !slices.Contains(header, name) {
			index = indexFold
		}
		if columns[i] = index(header, name); columns[i] < 0 {
			return nil, fmt.Errorf("%s: no column is named %q; there are %q", place, name, header)
		}
		if index(header[columns[i]+1:], name) >= 0 {
			return nil, fmt.Errorf("%s: two columns are named %q", place, name)
		}
	}
	return columns, nil
}

// Errorf returns an error that starts with the place of a row.
func (t *Table) Errorf(row Row, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.Name, row.Line, fmt.Errorf(format, args...))
}

// Number reads a finite number, with a decimal point or comma. It refuses one,
// such as 1,234, whose mark might separate thousands in this table.
func (t *Table) Number(row Row, column int) (float64, error) {
	field := row.Field(column)
	what := "column " + strconv.Itoa(column+1)
	if column < len(t.Header) && t.Header[column] != "" {
		what = t.Header[column]
	}
	value, ok := parseNumber(field)
	switch {
	case field == "":
		return 0, t.Errorf(row, "%s is empty", what)
	case !ok:
		return 0, t.Errorf(row, "%s is %q, which is not a finite number", what, field)
	case t.decimalComma && mayGroupThousands(field, "."), !t.decimalComma && mayGroupThousands(field, ","):
		return 0, t.Errorf(row, "%s is %q, whose mark may be decimal or separate thousands; write all numbers with a decimal point alone", what, field)
	}
	return value, nil
}

func parseNumber(field string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(strings.Replace(field, "−", "-", 1), ",", ".", 1), 64)
	return value, err == nil && !notFinite(value)
}

func isNumber(field string) bool {
	_, ok := parseNumber(field)
	return ok
}

func hasDecimalComma(field string) bool {
	return strings.Contains(field, ",") && !mayGroupThousands(field, ",") && isNumber(field)
}

func mayGroupThousands(field, mark string) bool {
	whole, rest, _ := strings.Cut(strings.TrimLeft(field, "+-−"), mark)
	return len(rest) == 3 && !strings.ContainsAny(rest, "eE") && 1 <= len(whole) && len(whole) <= 3 && whole[0] != '0'
}
