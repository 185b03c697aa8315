package data

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func numbersOf(text string) (values []float64, err error) {
	t, err := ReadTable("t.csv", []byte(text))
	if err != nil {
		return nil, err
	}
	columns, err := t.FindHeader("d", "theta")
	for _, row := range t.Rows {
		for _, column := range columns {
			value, err := t.Number(row, column)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "d,theta\n-1.5,0.25\n2.125,3\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for _, text := range []string{
		clean, wide,
		"\ufeffD;Theta\r\n-1.5;0.25\r\n;\r\n\r\n2.125;3",
		"sep=;\nd;theta\n-1,5;0,25\n2,125;3\n",
		"d,theta\r\"-1,5\",\"0,25\"\r\"2,125\",3\r",
		"Drive 3, morning\n\n,theta , d,,\n, 0.25 , −1.5,,\n,+3e0,2.125,,\n",
		"d|theta|note\n-1.5|0.25|\"wet,\nand dark\"\n2.125|3\n",
	} {
		if got, err := numbersOf(text); err != nil || !slices.Equal(got, []float64{-1.5, 0.25, 2.125, 3}) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestBadTablesNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"\n,,\n":                   "t.csv: the table is empty",
		"d,yaw\n1,2\n":             "no header row has the columns",
		"d,theta,d\n1,2,3\n":       `t.csv:1: two columns are named "d"`,
		"d,theta\n\n1\n":           "t.csv:3: theta is empty",
		"d,theta\n1,NaN\n":         `t.csv:2: theta is "NaN"`,
		"d,theta\n1,2\n\"3,4\n5\n": "t.csv:3:",
		"d;theta\n1,234;2\n":       `t.csv:2: d is "1,234", whose mark`,
		"d;theta\n1.234;2,5\n":     `t.csv:2: d is "1.234", whose mark`,
	} {
		if _, err := numbersOf(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReadTable(f *testing.F) {
	f.Add("title\n;d;theta\n;\"1,5\";2\n")
	f.Fuzz(func(t *testing.T, text string) {
		if values, _ := numbersOf(text); slices.ContainsFunc(values, notFinite) {
			t.Errorf("read %v", values)
		}
	})
}
