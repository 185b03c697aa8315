package encoder

import (
	"math"
	"slices"

	"proofmap/cells"
	"proofmap/nn/curve"
	"proofmap/smtlib"
)

// maxHalvings lets a plain script list some hundreds of steps for one value.
const maxHalvings = 6

// stepwise reports whether a curve is made of linear pieces. It looks closely
// too, since from afar a wave is one coarse piece.
func (e *encoding) stepwise(c *curve.Curve) bool {
	if _, found := e.steps[c]; !found {
		e.steps[c] = c.Domain == curve.Everywhere &&
			!slices.ContainsFunc(c.Pieces(c.Pieces(nil, cells.Unbounded()), cells.Range{Lo: -1, Hi: 1}), isBent)
	}
	return e.steps[c]
}

func isBent(p curve.Piece) bool { return p.Shape != curve.Linear }

func isCoarse(p curve.Piece) bool { return isBent(p) || p.Offset.Lo != p.Offset.Hi }

// exactPieces halves a range until no piece stands for others. It returns nil if
// that takes too many halvings.
func exactPieces(c *curve.Curve, xs cells.Range, halvings int) []curve.Piece {
	if pieces := c.Pieces(nil, xs); !slices.ContainsFunc(pieces, isCoarse) {
		return pieces
	}
	if middle, radius := xs.Ball(); halvings > 0 && finite(radius) {
		if below := exactPieces(c, cells.Range{Lo: xs.Lo, Hi: middle}, halvings-1); below != nil {
			if above := exactPieces(c, cells.Range{Lo: middle, Hi: xs.Hi}, halvings-1); above != nil {
				return append(below, above...)
			}
		}
	}
	return nil
}

// cases lowers a curve of linear pieces, with a case for each that meets xs. The
// outer ones go on for ever, so that a point where x is undefined stays a model.
func (e *encoding) cases(c *curve.Curve, x *sum, xs cells.Range) *sum {
	if e.facts == nil && e.pass == silent { // a dry run has no box
		e.hasCases, e.curved = true, e.curved || exactPieces(c, cells.Unbounded(), 0) == nil
		return e.declare(e.name()).sum()
	}
	var pieces []curve.Piece
	if e.facts == nil { // an assisted search halves the box instead
		pieces = exactPieces(c, xs, maxHalvings)
	}
	if pieces == nil {
		pieces = c.Pieces(nil, xs)
	}
	if slices.ContainsFunc(pieces, isBent) {
		return e.declare(e.name()).sum()
	} else if len(pieces) == 1 {
		return e.addRest(x.times(factor{float: pieces[0].Slope}), pieces[0].Offset)
	}
	pieces[0].Lo, pieces[len(pieces)-1].Hi = math.Inf(-1), math.Inf(1)

	argument := e.spell(x)
	if e.dialect == DReal { // which would add up the constants of a comparison
		argument = e.equate(e.part("argument"), argument).text()
	}
	y := e.declare(e.name())
	var cases []smtlib.Term
	for _, p := range pieces {
		offset := y.text()
		if p.Slope != 0 {
			offset = smtlib.Call("+", offset, e.multiple(factor{float: -p.Slope}, argument))
		}
		cases = append(cases, join("and", append(e.within(argument, p.Range, p.OpenLo, p.OpenHi), e.within(offset, p.Offset, false, false)...)...))
	}
	if e.assert(join("or", cases...)); e.facts != nil && !e.argumentsInDoubt() {
		slope, rest := e.envelope(c, xs)
		if e.bound(y, c.Enclose(xs)); e.rough {
			y.below, y.above = line(slope, x, rest.Lo), line(slope, x, rest.Hi)
		}
	}
	return y.sum()
}
