package reluplex

import (
	"slices"

	"proofmap/certificate"
	"proofmap/query"
)

// maxLoose is the size from which a finished proof packs its smaller parts into
// their encoding, which takes far less memory. So each step is packed once.
const maxLoose = 64

// A proof is a step and the proofs of its parts, or else all of that packed.
type proof struct {
	certificate.Step
	parts  []*proof
	packed []byte

	below    int            // steps after the first
	exact    bool           // some leaf rests on rationals
	conflict []query.PartID // the atoms that it weighs and the disjunctions that it splits
}

func leaf(refutation certificate.Combination) *proof {
	p := &proof{Step: certificate.Step{Refutations: []certificate.Combination{refutation}}}
	for _, a := range refutation.Atoms {
		p.conflict = append(p.conflict, a.Atom)
	}
	return p
}

// finish gives a split the proofs of its parts.
func (p *proof) finish(parts []*proof) {
	if p.parts = parts; p.Rule == certificate.SplitCase {
		p.conflict = append(p.conflict, p.Case)
	}
	for _, part := range parts {
		p.below, p.exact = p.below+1+part.below, p.exact || part.exact
		p.conflict = append(p.conflict, part.conflict...)
	}
	slices.Sort(p.conflict)
	p.conflict = slices.Compact(p.conflict)
	for _, part := range parts {
		if p.below >= maxLoose && part.below < maxLoose {
			*part = proof{packed: part.appendSteps(nil), below: part.below}
		}
	}
}

func (p *proof) appendSteps(out []byte) []byte {
	if p.packed != nil {
		return append(out, p.packed...)
	}
	p.Backward = true
	out = certificate.AppendStep(out, &p.Step)
	for _, part := range p.parts {
		out = part.appendSteps(out)
	}
	return out
}

func (p *proof) encode() []byte { return p.appendSteps(certificate.Header(1 + p.below)) }
