package results

import (
	"io"
	"math"
	"math/big"
	"strconv"
)

// Down returns a float whose shortest decimal is at most n. That of n itself
// may lie just above it, but that of the float below never does.
func (n Number) Down() float64 {
	x := float64(n)
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return x
	}
	printed, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	if printed.Cmp(new(big.Rat).SetFloat64(x)) > 0 {
		return math.Nextafter(x, math.Inf(-1))
	}
	return x
}

// Up returns a float whose shortest decimal is at least n.
func (n Number) Up() float64 { return -(-n).Down() }

// Printed returns the range's lower and upper limits rounded outward, and the
// least and greatest values reached rounded inward, or NaN where none was.
func (r *Range) Printed() [4]float64 {
	printed := [4]float64{r.Lower.Limit.Down(), r.Upper.Limit.Up(), math.NaN(), math.NaN()}
	if r.Lower.At != nil {
		printed[2] = r.Lower.Reached.Up()
	}
	if r.Upper.At != nil {
		printed[3] = r.Upper.Reached.Down()
	}
	return printed
}

// WriteBounds writes the content of bounds.csv, which depends only on the journal.
func (r *Run) WriteBounds(w io.Writer, layout Layout) error {
	t, err := newTable(w, layout, "name", "lower", "upper", "min_reached", "max_reached", "converged")
	if err != nil {
		return err
	}
	for record, err := range r.Records() {
		if err != nil {
			return err
		}
		for _, bound := range record.Bounds {
			fields := []string{CSVText(bound.Name)}
			for _, x := range bound.Printed() {
				fields = append(fields, csvNumber(x))
			}
			if err := t.add(record.Cell, append(fields, strconv.FormatBool(bound.Converged))...); err != nil {
				return err
			}
		}
	}
	return t.finish()
}

func csvNumber(x float64) string {
	switch {
	case math.IsNaN(x):
		return ""
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}
