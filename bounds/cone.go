package bounds

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"proofmap/internal/sparse"
	"proofmap/nn"
	"proofmap/nn/curve"
)

// A neuron of a convolution depends on a patch of each layer below it. A backward
// pass visits only those patches, and skips the ReLUs that are 0 throughout.

// A cone is what some rows of one stage depend on.
type cone struct {
	top      *stage
	stages   []coneStage
	relaxed  int     // how many of its values have bands
	unstable []place // its unstable ReLUs, in order
	bent     []place // its other curves that have a residual
}

type coneStage struct {
	values, rows []int32
	relaxed      []int32      // the values that aren't simply their rows
	first        int          // the number of the first of those, in the cone
	back         [][]nn.Block // by link: its transposed blocks, cut to these rows
	forth        [][]nn.Block // by link: its blocks that hold these rows
}

// A place is a relaxed value: its stage, its index there, and its number in the cone.
type place struct {
	stage         *stage
	index, number int32
}

// A liveLink is a link's matrix, less the columns that aren't live.
type liveLink struct {
	blocks, transposed []nn.Block
	blockOwners
}

func newLiveLink(m nn.Matrix, owners blockOwners, live []bool) liveLink {
	l := liveLink{m.Blocks(false), m.Blocks(true), owners}
	if !slices.Contains(live, false) {
		return l
	}
	l.blocks = slices.Clone(l.blocks)
	var terms sparse.Terms
	for i := range l.blocks {
		l.blocks[i] = restrict(l.blocks[i], live, &terms)
		l.blocks[i].Terms = terms.Clone()
	}
	return l
}

// restrict keeps a block's terms that read a marked column, in the given memory.
func restrict(block nn.Block, marked []bool, terms *sparse.Terms) nn.Block {
	terms.Reset()
	for _, t := range block.Terms.List() {
		if marked[block.Col+int(t.B)] {
			terms.Add(t.A, t.B)
		}
	}
	block.Terms = terms
	return block
}

// A coneBuilder makes cones in one network, each of which lasts until its next. Below a
// normalisation or an attention they are all the same, so a stage that has the values that it
// had in the last cone stays as it is.
type coneBuilder struct {
	cone
	memos   []coneMemo // by stage
	columns []int32
	flags   []bool // all false between uses
}

// A coneMemo is what a builder keeps of a stage.
type coneMemo struct {
	wanted *bitset.BitSet   // the values that the cone at hand reads
	known  *bitset.BitSet   // those that the coneStage is for
	reads  []*bitset.BitSet // by link: the values of its source that the rows read
	terms  []*sparse.Terms
	used   int
	top    bool // the coneStage is for some rows, and not for values
}

func (c *coneBuilder) start(stages []*stage) {
	c.stages, c.memos = make([]coneStage, len(stages)), make([]coneMemo, len(stages))
	for i, s := range stages {
		m := &c.memos[i]
		m.wanted, m.known = bitset.New(uint(s.size)), bitset.New(uint(s.size))
		for _, l := range s.links {
			m.reads = append(m.reads, bitset.New(uint(l.source.size)))
		}
		c.stages[i].back, c.stages[i].forth = make([][]nn.Block, len(s.links)), make([][]nn.Block, len(s.links))
		c.flags = resize(c.flags, max(len(c.flags), s.size, len(s.bias)))
	}
}

func (c *coneBuilder) build(n *Network, top *stage, rows []int32) *cone {
	stages := n.program.stages
	if c.stages == nil {
		c.start(stages)
	}
	c.top, c.relaxed, c.unstable, c.bent = top, 0, c.unstable[:0], c.bent[:0]
	for _, s := range slices.Backward(stages[:top.index+1]) {
		cs, m := &c.stages[s.index], &c.memos[s.index]
		if s == top || m.top || !m.wanted.Equal(m.known) {
			m.wanted, m.known, m.top, m.used = m.known, m.wanted, s == top, 0
			cs.values, cs.relaxed = appendMembers(cs.values[:0], m.known), cs.relaxed[:0]
			if cs.rows = s.rowsOf(cs.values); s == top {
				cs.rows = rows
			}
			for k := range s.links {
				c.follow(cs, m, k, &n.stages[s.index].links[k])
			}
		}
		m.wanted.ClearAll()
		for k, l := range s.links {
			c.memos[l.source.index].wanted.InPlaceUnion(m.reads[k])
		}
	}
	for _, s := range stages[1:top.index] {
		c.number(s, n.stages[s.index].rows)
	}
	return &c.cone
}

func appendMembers(dst []int32, set *bitset.BitSet) []int32 {
	for i := range set.EachSet() {
		dst = append(dst, int32(i))
	}
	return dst
}

// follow finds the values that a stage's rows read through its link k.
func (c *coneBuilder) follow(cs *coneStage, m *coneMemo, k int, l *liveLink) {
	reads := m.reads[k].ClearAll().Words()
	cs.forth[k] = c.holding(cs.forth[k][:0], l.blocks, l.blockOf, cs.rows)
	for _, block := range cs.forth[k] {
		for _, t := range block.Terms.List() {
			col := uint(block.Col) + uint(t.B)
			reads[col/64] |= 1 << (col % 64)
		}
	}
	c.columns = appendMembers(c.columns[:0], m.reads[k])
	cs.back[k] = c.holding(cs.back[k][:0], l.transposed, l.transposedOf, c.columns)
	for _, row := range cs.rows {
		c.flags[row] = true
	}
	for i, block := range cs.back[k] {
		if m.used == len(m.terms) {
			m.terms = append(m.terms, new(sparse.Terms))
		}
		cs.back[k][i], m.used = restrict(block, c.flags, m.terms[m.used]), m.used+1
	}
	for _, row := range cs.rows {
		c.flags[row] = false
	}
}

// holding appends the blocks that hold some rows.
func (c *coneBuilder) holding(dst, blocks []nn.Block, owner, rows []int32) []nn.Block {
	for _, row := range rows {
		if k := owner[row]; !c.flags[k] {
			c.flags[k], dst = true, append(dst, blocks[k])
		}
	}
	for _, row := range rows {
		c.flags[owner[row]] = false
	}
	return dst
}

func (c *coneBuilder) number(s *stage, rows []neuron) {
	cs := &c.stages[s.index]
	cs.first, cs.relaxed = c.relaxed, cs.relaxed[:0]
	for _, i := range cs.values {
		if s.kind == affine || (s.curve == curve.ReLU && rows[i].radius == 0) {
			continue
		}
		if s.curve == curve.ReLU {
			c.unstable = append(c.unstable, place{s, i, int32(c.relaxed)})
		} else if s.kind == curved && rows[i].radius > 0 {
			c.bent = append(c.bent, place{s, i, int32(c.relaxed)})
		}
		cs.relaxed, c.relaxed = append(cs.relaxed, i), c.relaxed+1
	}
}
