package bounds

import (
	"slices"
	"sync"
	"sync/atomic"

	"proofmap/cells"
	"proofmap/nn"
	"proofmap/nn/curve"
	"proofmap/query"
)

// A stage is a vector of neurons: a function of the rows bias + Σ link·source.
type stage struct {
	kind          stageKind
	size          int
	links         []link
	bias, biasErr []float64 // by row; the true bias is within biasErr of bias

	curve *curve.Curve // curved: of each row
	pairs []nn.Pair    // product: the rows that each neuron multiplies and sums
	// A pooling is curved too, and has the elements a and b of its one source (pool.go).
	pooled [2][]int32

	node      nn.NodeID   // that it stands for, unless it is an affine stage that isn't watched
	arguments []nn.NodeID // the nodes whose elements are its rows, if there are such
	flipped   bool        // it is relu(first − second) of a Max node
	watched   bool        // a ranger reads it

	extent *extent // nil unless it is noise, or the size of some noise rests on it
	errors *stage  // stands for the errors of its rows in a form, if they may get symbols

	index, lastUse int
	depth          int     // the most terms that a row sums
	readerGamma    float64 // gamma of the deepest stage that reads it
	maxSymbols     int     // how wide a form may be after it, however much memory there is
	liveRows       int     // the most rows in use at once, from it on
	local          bool    // its rows may have tails
	density        float64 // about the share of a whole row that one of its own takes
}

type stageKind uint8

const (
	affine stageKind = iota // its neurons are its rows
	input
	curved
	product
	noise
)

// needsPlain reports whether plain intervals cut a stage's ranges. The commonest
// curves are defined everywhere and gain too little.
func (s *stage) needsPlain() bool {
	return s.kind == product || (s.kind == curved && s.curve != curve.ReLU && s.curve != curve.Sigmoid && s.curve != curve.Tanh)
}

// A link is a matrix that reads a stage.
type link struct {
	source *stage
	matrix nn.Matrix // while compiling, nil is the identity
	// slack[i] bounds the sum of the errors of row i's weights. Nil means exact.
	slack []float64
	// magnitudes holds |matrix.Weights()|, except for a dense matrix.
	magnitudes []float64
}

// A Program is a compiled query. It is safe for concurrent use.
type Program struct {
	graph     *nn.Graph
	condition query.Condition
	constants [][]cells.Range
	// The first stage is the inputs. The last has a row for each atom: its
	// value, signed to be at most 0 where the atom holds.
	stages         []*stage
	rows           []int32 // of the last stage, by part
	gamma          float64 // of a sum with a term for every symbol that a form can have
	weights        int
	relus          int  // how many neurons are ReLUs
	noise, extents int  // how many values are noise, and how many extents those rest on
	prunes         bool // some stage is prunable
	plain          bool // some stage needs plain intervals
	local          bool // some stage is
	tailedRows     int  // about how many whole rows all the stages take, with tails
	bounders       sync.Pool

	multiplies   bool     // some product or quotient has two varying arguments
	variants     sync.Map // of *Program, by the inputs that each fixes
	variantCount atomic.Int32
}

// For returns the program of a query, compiling it on first use.
func For(q *query.Query) *Program {
	return query.Derive(q, func(q *query.Query) *Program { return compile(q, options{}) })
}

// Weights returns about how many multiplications one evaluation takes.
func (p *Program) Weights() int { return p.weights }

// Local reports whether the program is a large convolutional one, whose rows have tails.
func (p *Program) Local() bool { return p.local }

// Limits on a zonotope. Past them the smallest residuals count as errors.
const (
	maxStageEntries = 40 << 20 // 335 MB for one stage, of which two are in use at once
	maxSymbols      = 6144     // 150 MB for a form in which every neuron reads all before it
)

// schedule keeps the stages that matter, and works out what a pass needs of each.
func (p *Program) schedule(stages []*stage) {
	read := map[*stage]bool{stages[0]: true, stages[len(stages)-1]: true}
	for _, s := range slices.Backward(stages) {
		if read[s] || s.kind != affine || s.watched {
			read[s] = true
			for _, l := range s.links {
				read[l.source] = true
			}
		}
	}
	for _, s := range stages {
		if !read[s] {
			continue
		}
		s.index, s.lastUse, p.stages = len(p.stages), len(p.stages), append(p.stages, s)
		p.prunes, p.plain, p.multiplies = p.prunes || s.prunable(), p.plain || s.needsPlain(), p.multiplies || s.kind == product
		p.weights += len(s.pairs)
		for i := range s.links {
			s.links[i].prepare()
			s.depth, p.weights = s.depth+depth(s.links[i].matrix), p.weights+s.links[i].entries()
		}
		if s.kind == noise {
			p.noise += s.size
		}
		if s.curve == curve.ReLU {
			p.relus += s.size
		}
		for _, l := range s.links {
			l.source.lastUse = s.index
			l.source.readerGamma = max(l.source.readerGamma, gamma(s.depth+len(s.links)))
		}
	}
	p.findLocal()
	p.countLiveRows()
	tallest, rows := 1, p.followErrors()
	for _, s := range slices.Backward(p.stages) {
		s.maxSymbols = min(maxSymbols, maxStageEntries/tallest)
		tallest, rows = max(tallest, s.size, len(s.bias)), rows+s.size
	}
	p.gamma = gamma(min(rows, p.mostSymbols()+stages[0].size+stages[len(stages)-1].size))
}
