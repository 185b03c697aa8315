package concepts

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"proofmap/data"
	"proofmap/nn"
)

// maxMagnitude limits an embedding's elements, so that no square or sum overflows.
const maxMagnitude = 1e100

// Embeddings are vectors of one size, a row for each image or caption.
type Embeddings struct {
	Path   string // as messages show it
	Size   int    // of each vector
	Values []float64
	Labels []string // nil if the file has none
	Files  []string // where each image came from, or nil
}

// Len returns the number of rows.
func (e *Embeddings) Len() int { return len(e.Values) / e.Size }

// Row returns one vector.
func (e *Embeddings) Row(i int) []float64 { return e.Values[i*e.Size:][:e.Size] }

// key is the form in which a label matches a name: "Sports car" is sports_car.
func key(label string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(label), "-", " ")), "_")
}

// byLabel returns the rows of each label's key.
func (e *Embeddings) byLabel() (map[string][]int, error) {
	if e.Labels == nil {
		return nil, fmt.Errorf("%s has no labels; add an array called labels, or in a CSV file a column called label", e.Path)
	}
	rows := map[string][]int{}
	for i, label := range e.Labels {
		rows[key(label)] = append(rows[key(label)], i)
	}
	return rows, nil
}

// ReadEmbeddings reads a .npz file of "embeddings" and "labels", or a CSV file.
func ReadEmbeddings(path string, content []byte) (*Embeddings, error) {
	e := &Embeddings{Path: path}
	switch {
	case bytes.HasPrefix(content, []byte("\x93NUMPY")):
		return nil, fmt.Errorf("%s is a single array; save numpy.savez(FILE, embeddings=…, labels=…)", path)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		if err := e.readArchive(content); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	default:
		if err := e.readTable(content); err != nil {
			return nil, err
		}
	}
	if len(e.Values) == 0 {
		return nil, fmt.Errorf("%s holds no embeddings", path)
	}
	if i := slices.IndexFunc(e.Values, isWild); i >= 0 {
		return nil, fmt.Errorf("%s: row %d (from 0) holds %v; embeddings must be finite, and within ±%g", path, i/e.Size, e.Values[i], maxMagnitude)
	}
	return e, nil
}

func isWild(x float64) bool { return math.IsNaN(x) || math.Abs(x) > maxMagnitude }

func (e *Embeddings) readArchive(content []byte) error {
	archive, err := data.ReadArchive(content)
	if err != nil {
		return err
	}
	array, err := archive.Array("embeddings")
	if err != nil {
		return err
	}
	if len(array.Shape) < 2 || len(array.Shape[1:].Squeezed()) > 1 {
		return fmt.Errorf("embeddings has the shape %v, but needs a row for each vector", array.Shape)
	}
	e.Size, e.Values = array.Shape[1:].Size(), array.Values
	for _, column := range []struct {
		name string
		list *[]string
	}{{"labels", &e.Labels}, {"files", &e.Files}} {
		if !archive.Has(column.name) {
			continue
		}
		if *column.list, err = archive.Strings(column.name); err != nil {
			return err
		}
		if len(*column.list) != array.Shape[0] {
			return fmt.Errorf("there are %d %s for %d embeddings", len(*column.list), column.name, array.Shape[0])
		}
	}
	return nil
}

func (e *Embeddings) readTable(content []byte) error {
	table, err := data.ReadTable(e.Path, content)
	if err != nil {
		return err
	}
	label, file, numbers := chooseColumns(table)
	if err := (nn.Shape{len(table.Rows), len(numbers)}).Check(); err != nil {
		return fmt.Errorf("%s: %w", e.Path, err)
	}
	e.Size = len(numbers)
	width := len(table.Header)
	for _, row := range table.Rows {
		if width == 0 {
			width = len(row.Fields)
		}
		if len(row.Fields) > width {
			return table.Errorf(row, "%d fields, where the rows above have %d", len(row.Fields), width)
		}
		for _, column := range numbers {
			x, err := table.Number(row, column)
			if err != nil && table.Header == nil {
				return fmt.Errorf("%w; if the file has a header, call its column of names label", err)
			} else if err != nil {
				return err
			}
			e.Values = append(e.Values, x)
		}
		if label >= 0 {
			if row.Field(label) == "" {
				return table.Errorf(row, "the label is empty")
			}
			e.Labels = append(e.Labels, row.Field(label))
		}
		if file >= 0 {
			e.Files = append(e.Files, row.Field(file))
		}
	}
	return nil
}

// chooseColumns finds a header by its label column. Without one, the label is
// the first or last column, whichever isn't a number. An absent column is −1.
func chooseColumns(table *data.Table) (label, file int, numbers []int) {
	first := table.Rows[0]
	label, file = -1, -1
	for _, name := range []string{"label", "labels", "class", "category", "name"} {
		// A header is near the top, and further down these words may be labels.
		top := *table
		top.Rows = table.Rows[:min(len(table.Rows), 5)]
		if columns, err := top.FindHeader(name); err == nil {
			table.Header, table.Rows, label = top.Header, table.Rows[min(len(table.Rows), 5)-len(top.Rows):], columns[0]
			break
		}
	}
	if table.Header == nil {
		ends := []int{0, len(first.Fields) - 1}
		if i := slices.IndexFunc(ends, func(column int) bool { return !looksNumeric(first.Field(column)) }); i >= 0 {
			label = ends[i]
		}
		for column := range first.Fields {
			if column != label {
				numbers = append(numbers, column)
			}
		}
	}
	for column, name := range table.Header {
		switch name = key(name); {
		case column == label, slices.Contains([]string{"", "id", "index", "unnamed:_0", "caption", "text"}, name):
		case slices.Contains([]string{"file", "files", "filename", "path", "image", "name"}, name):
			file = column
		default:
			numbers = append(numbers, column)
		}
	}
	return label, file, numbers
}

func looksNumeric(field string) bool {
	_, err := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64)
	return err == nil
}
