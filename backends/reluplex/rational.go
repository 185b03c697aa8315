package reluplex

import (
	"context"
	"math/big"
)

// A rationalRow is a sparse affine function. Its keys are variables, or these two.
type rationalRow map[int]*big.Rat

const (
	constantTerm = -1
	// deltaTerm is an arbitrarily small positive number: v > 0 is v − δ ≥ 0.
	deltaTerm = -2
)

// add adds factor·other to the row, and returns the row. Entries are never 0, and
// are shared, so it replaces them.
func (r rationalRow) add(factor *big.Rat, other rationalRow) rationalRow {
	if factor.Sign() == 0 {
		return r
	}
	for key, value := range other {
		sum := new(big.Rat).Mul(factor, value)
		if old := r[key]; old != nil {
			sum.Add(sum, old)
		}
		if r[key] = sum; sum.Sign() == 0 {
			delete(r, key)
		}
	}
	return r
}

func (r rationalRow) at(key int) *big.Rat {
	if value := r[key]; value != nil {
		return value
	}
	return new(big.Rat)
}

func (r rationalRow) isConstant() bool { return len(r) == 0 || (len(r) == 1 && r[constantTerm] != nil) }

// sign is that of the row's value where every variable is 0.
func (r rationalRow) sign() int {
	if sign := r.at(constantTerm).Sign(); sign != 0 {
		return sign
	}
	return r.at(deltaTerm).Sign()
}

func rationalConstant(x *big.Rat) rationalRow {
	return rationalRow{}.add(x, rationalRow{constantTerm: rational(1)})
}

func rational(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

// A rationalProgram asks whether variables that are all ≥ 0 can meet its rows.
type rationalProgram struct {
	rows []rationalRow // of each variable: nil while it is nonbasic
}

// variable adds a variable that equals a row, or is free to be chosen if that is nil.
func (p *rationalProgram) variable(row rationalRow) int {
	if row != nil {
		row = rationalRow{}.add(rational(1), row)
	}
	p.rows = append(p.rows, row)
	return len(p.rows) - 1
}

// solve is the simplex method under Bland's rule, which can't cycle. It returns a
// value for each variable if it is feasible, and else a Farkas multiplier. The
// newest variables go first, so atoms that contradict each other are found before
// any input has to be brought within its bounds.
func (p *rationalProgram) solve(ctx context.Context) (numbers []*big.Rat, feasible bool, err error) {
	for ctx.Err() == nil {
		leaving := len(p.rows) - 1
		for leaving >= 0 && p.rows[leaving].sign() >= 0 {
			leaving--
		}
		if leaving < 0 {
			return p.values(), true, nil
		}
		entering := -1
		for key, value := range p.rows[leaving] {
			if value.Sign() > 0 {
				entering = max(entering, key)
			}
		}
		if entering < 0 {
			return p.multipliers(leaving), false, nil
		}
		p.pivot(ctx, leaving, entering)
	}
	return nil, false, ctx.Err()
}

func (p *rationalProgram) pivot(ctx context.Context, leaving, entering int) {
	row := p.rows[leaving]
	factor := new(big.Rat).Inv(row[entering])
	delete(row, entering)
	row[leaving] = rational(-1)
	solved := rationalRow{}.add(factor.Neg(factor), row)
	p.rows[leaving] = nil
	for _, other := range p.rows {
		if weight := other[entering]; weight != nil && ctx.Err() == nil {
			delete(other, entering)
			other.add(weight, solved)
		}
	}
	p.rows[entering] = solved
}

// values takes for δ the largest number up to 1 that keeps every variable ≥ 0.
func (p *rationalProgram) values() []*big.Rat {
	delta := rational(1)
	for _, row := range p.rows {
		if rate := row.at(deltaTerm); rate.Sign() < 0 {
			if room := new(big.Rat).Quo(row.at(constantTerm), rate); room.Neg(room).Cmp(delta) < 0 {
				delta = room
			}
		}
	}
	values := make([]*big.Rat, len(p.rows))
	for i, row := range p.rows {
		values[i] = new(big.Rat).Mul(delta, row.at(deltaTerm))
		values[i].Add(values[i], row.at(constantTerm))
	}
	return values
}

func (p *rationalProgram) multipliers(infeasible int) []*big.Rat {
	weights := make([]*big.Rat, len(p.rows))
	for i := range weights {
		weights[i] = new(big.Rat).Neg(p.rows[infeasible].at(i))
	}
	weights[infeasible] = rational(1)
	return weights
}
