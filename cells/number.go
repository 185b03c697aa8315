package cells

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
)

// Limits on a written number. They admit every float64 in full, and keep a
// short text such as 1e999999999 from filling the memory.
const (
	maxNumberLength = 4000
	maxExponent     = 2000
)

var numberForm = regexp.MustCompile(`^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?|(?:0|[1-9]\d*)/[1-9]\d*)$`)

// ParseNumber reads a decimal, such as -0.37 or 1e-1, or a fraction, exactly.
func ParseNumber(text string) (*big.Rat, error) {
	if len(text) > maxNumberLength {
		return nil, fmt.Errorf("a number of %d characters is past the limit of %d", len(text), maxNumberLength)
	}
	match := numberForm.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%q is not a number", text)
	}
	if match[1] != "" {
		if exponent, err := strconv.Atoi(match[1]); err != nil || exponent < -maxExponent || exponent > maxExponent {
			return nil, fmt.Errorf("the exponent of %s is past the limit of ±%d", text, maxExponent)
		}
	}
	x, _ := new(big.Rat).SetString(text)
	return x, nil
}

// FormatNumber writes x exactly: as a decimal if it has one, else as a fraction.
func FormatNumber(x *big.Rat) string {
	if digits, finite := x.FloatPrec(); finite {
		return x.FloatString(digits)
	}
	return x.RatString()
}

// Enclose returns the nearest float64 values with lo ≤ x ≤ hi.
func Enclose(x *big.Rat) (lo, hi float64) {
	if num, den := x.Num(), x.Denom(); num.BitLen() <= 53 && den.BitLen() <= 53 {
		// Both are floats, so the quotient is correctly rounded, and the
		// fused residual has the sign of its error.
		n, d := float64(num.Int64()), float64(den.Int64())
		return straddle(n/d, math.FMA(n/d, d, -n))
	}
	nearest, _ := x.Float64()
	if math.IsInf(nearest, 0) {
		return straddle(nearest, nearest)
	}
	return straddle(nearest, float64(new(big.Rat).SetFloat64(nearest).Cmp(x)))
}

// straddle widens a rounded value by one step, against the sign of its error.
func straddle(rounded, excess float64) (lo, hi float64) {
	switch {
	case excess > 0:
		return math.Nextafter(rounded, math.Inf(-1)), rounded
	case excess < 0:
		return rounded, math.Nextafter(rounded, math.Inf(1))
	}
	return rounded, rounded
}
