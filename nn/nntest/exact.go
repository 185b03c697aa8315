package nntest

import (
	"math/big"

	"proofmap/nn"
)

// precision is so far past float64's that the results serve as exact values.
const precision = 320

func number() *big.Float { return new(big.Float).SetPrec(precision) }

// Exact evaluates every node in math/big, at a point where all are defined.
func Exact(g *nn.Graph, point []float64) [][]*big.Float {
	values := make([][]*big.Float, len(g.Nodes))
	for id := range g.Nodes {
		n := &g.Nodes[id]
		if n.Op == nn.Concat {
			for _, arg := range n.Args {
				values[id] = append(values[id], values[arg]...)
			}
			continue
		}
		for i := range n.Size {
			values[id] = append(values[id], element(n, i, point, values))
		}
	}
	return values
}

func element(n *nn.Node, i int, point []float64, values [][]*big.Float) *big.Float {
	z := number()
	switch n.Op {
	case nn.Input:
		return z.SetFloat64(point[n.Offset+i])
	case nn.Const:
		return z.SetRat(n.Rat(i))
	case nn.Gather:
		return values[n.Args[0]][n.Index[i]]
	case nn.Linear:
		if n.Bias != nil {
			z.SetFloat64(n.Bias[i])
		}
		for _, e := range n.Matrix.AppendRow(nil, i) {
			z.Add(z, number().Mul(big.NewFloat(e.Weight), values[n.Args[0]][e.Col]))
		}
		return z
	}
	a, b, one := values[n.Args[0]][i], values[n.Args[len(n.Args)-1]][i], big.NewFloat(1)
	switch n.Op {
	case nn.Neg:
		return z.Neg(a)
	case nn.Add:
		return z.Add(a, b)
	case nn.Mul:
		return z.Mul(a, b)
	case nn.Div:
		return z.Quo(a, b)
	case nn.Sqrt:
		return z.Sqrt(a)
	case nn.Exp:
		return exp(a)
	case nn.Sigmoid:
		return z.Quo(one, z.Add(one, exp(z.Neg(a))))
	case nn.Tanh:
		return z.Sub(one, z.Quo(big.NewFloat(2), z.Add(one, exp(z.Add(a, a)))))
	case nn.ReLU:
		b = z
	}
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}

// exp squares the Taylor series of x/2^k. Past ±10,000 it saturates, which no
// comparison with a float64 can tell.
func exp(x *big.Float) *big.Float {
	if limit := big.NewFloat(float64(10000 * x.Sign())); x.Cmp(limit)*x.Sign() > 0 {
		x = limit
	}
	halvings := max(0, x.MantExp(nil)+12)
	r := number().SetMantExp(x, -halvings)
	sum, term := number().SetInt64(1), number().SetInt64(1)
	for n := 1.0; n < 20; n++ {
		sum.Add(sum, term.Quo(term.Mul(term, r), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}
