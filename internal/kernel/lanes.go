package kernel

import (
	"math"
	"slices"
	"unsafe"
)

//go:generate go run ./gen -family lanes -pkg kernel -out lanes_gen_amd64.s -stubs lanes_gen_amd64.go

// These kernels take one row through backward passes in many boxes at once, in float32.
// They have no AVX-512 version. Every sum may be in any order, fused or not.

// Boxes is how many boxes share a pass.
const Boxes = 16

// Lanes holds a number for each box's lower bound, and then for each one's upper bound.
type Lanes [2 * Boxes]float32

// Bands say, for each box, what stands for a symbol whose coefficient is c: a constant
// c·Shift − |c|·Radius, and its row times c·Slope + max(c, 0)·gain. The gain is Centre, less
// a lean for a lower bound and plus it for an upper one, kept between Low and High.
type Bands struct{ Slope, Shift, Radius, Low, High, Centre [Boxes]float32 }

// LaneRows are rows that each have a dense head, and may have a tail. The tails are in blocks,
// whose rows have entries in the same columns. The zero value has no rows.
type LaneRows struct {
	heads  []float32
	stride int
	width  int // is past every column that a kernel touches

	blocks  []laneBlock
	offsets []int32   // of the blocks' columns' lanes, in bytes
	values  []float32 // by block, by run of lanePadding columns, and by row
}

type laneBlock struct{ offsets, values, rows, runs int32 }

const (
	laneBytes = 4 * 2 * Boxes
	// LanePadding is how many columns a kernel takes at once. It may add zeros to as many
	// past the last.
	LanePadding = 3
)

// Reset leaves no rows, and sets the width of the heads, which is at least 1.
func (r *LaneRows) Reset(head int) {
	stride := (head + LanePadding - 1) / LanePadding * LanePadding
	*r = LaneRows{heads: r.heads[:0], stride: stride, width: stride, blocks: r.blocks[:0], offsets: r.offsets[:0], values: r.values[:0]}
}

// AddHead rounds a head to nearest, and appends it. The caller may change the result.
func (r *LaneRows) AddHead(head []float64) []float32 {
	start := len(r.heads)
	r.heads = append(r.heads, make([]float32, r.stride)...)
	for j, x := range head {
		r.heads[start+j] = float32(x)
	}
	return r.heads[start:]
}

// AddBlock rounds some tails to nearest, and appends them. Their columns rise.
func (r *LaneRows) AddBlock(columns []int32, tails [][]float64) {
	runs := (len(columns) + LanePadding - 1) / LanePadding
	r.blocks = append(r.blocks, laneBlock{int32(len(r.offsets)), int32(len(r.values)), int32(len(tails)), int32(runs)})
	for k := range runs * LanePadding {
		column := int(columns[min(k, len(columns)-1)]) + max(0, k+1-len(columns))
		if uint(column) >= math.MaxInt32/laneBytes {
			panic("kernel: column outside the lanes")
		}
		r.offsets, r.width = append(r.offsets, int32(column*laneBytes)), max(r.width, column+1)
	}
	start := len(r.values)
	r.values = append(r.values, make([]float32, runs*LanePadding*len(tails))...)
	for i, tail := range tails {
		for k, x := range tail[:len(columns)] {
			r.values[start+(k/LanePadding*len(tails)+i)*LanePadding+k%LanePadding] = float32(x)
		}
	}
}

// AddHeads adds the head of row picks[n] times factors[n] to the coefficients, for each n.
func (r *LaneRows) AddHeads(coefficients []Lanes, picks []int32, factors []Lanes) {
	if len(picks) == 0 {
		return
	}
	mustPick(picks, len(r.heads)/r.stride)
	if coefficients, factors = coefficients[:r.stride], factors[:len(picks)]; active.laneHeads != nil {
		active.laneHeads(&coefficients[0][0], &factors[0][0], &r.heads[0], &picks[0], len(picks), r.stride)
		return
	}
	for n, pick := range picks {
		for j, value := range r.heads[int(pick)*r.stride:][:r.stride] {
			coefficients[j].add(value, &factors[n])
		}
	}
}

// AddBlocks adds the rows of the picked blocks, each times the next of the factors.
func (r *LaneRows) AddBlocks(coefficients []Lanes, picks []int32, factors []Lanes) {
	rows := 0
	for _, pick := range picks {
		rows += int(r.blocks[pick].rows)
	}
	if rows == 0 || len(r.values) == 0 {
		return
	}
	if coefficients, factors = coefficients[:r.width], factors[:rows]; active.laneBlocks != nil {
		active.laneBlocks(&coefficients[0][0], &factors[0][0], &r.values[0], &r.offsets[0], &r.blocks[0].offsets, &picks[0], len(picks))
		return
	}
	for _, pick := range picks {
		b := r.blocks[pick]
		for k, offset := range r.offsets[b.offsets:][:b.runs*LanePadding] {
			for i := range int(b.rows) {
				coefficients[offset/laneBytes].add(r.values[int(b.values)+(k/LanePadding*int(b.rows)+i)*LanePadding+k%LanePadding], &factors[i])
			}
		}
		factors = factors[b.rows:]
	}
}

// AddTail adds one tail, rounded to nearest, to the coefficients of the lower bounds, and takes
// it from those of the upper ones, all of which are 0.
func AddTail(coefficients []Lanes, columns []int32, values []float64) {
	for k, column := range columns {
		x, lanes := float32(values[k]), &coefficients[column]
		pair := uint64(math.Float32bits(x)) * (1<<32 + 1)
		words := (*[Boxes]uint64)(unsafe.Pointer(lanes))
		words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7] = pair, pair, pair, pair, pair, pair, pair, pair
		pair ^= 1<<63 | 1<<31
		words[8], words[9], words[10], words[11], words[12], words[13], words[14], words[15] = pair, pair, pair, pair, pair, pair, pair, pair
	}
}

func (sums *Lanes) add(value float32, factors *Lanes) {
	for lane, factor := range factors {
		sums[lane] += value * factor
	}
}

func mustPick(picks []int32, count int) {
	if slices.ContainsFunc(picks, func(pick int32) bool { return uint(pick) >= uint(count) }) {
		panic("kernel: pick outside the rows")
	}
}

// Relax takes each picked coefficient, and leaves 0. It adds the constant that stands for
// the symbol to total, and writes the factor of its row. With no leans there are no gains.
func Relax(total *Lanes, factors, coefficients []Lanes, bands []Bands, picks []int32, leans []float32) {
	if len(picks) == 0 {
		return
	}
	mustPick(picks, min(len(coefficients), len(bands)))
	switch factors = factors[:len(picks)]; {
	case active.relaxLanes == nil:
		relaxGo(total, factors, coefficients, bands, picks, leans)
	case leans == nil:
		active.relaxLanes(&total[0], &factors[0][0], &coefficients[0][0], &bands[0].Slope[0], nil, &picks[0], len(picks))
	default:
		active.relaxLeaning(&total[0], &factors[0][0], &coefficients[0][0], &bands[0].Slope[0], &leans[:len(picks)][0], &picks[0], len(picks))
	}
}

func relaxGo(total *Lanes, factors, coefficients []Lanes, bands []Bands, picks []int32, leans []float32) {
	for n, pick := range picks {
		b := &bands[pick]
		for lane, c := range &coefficients[pick] {
			box := lane % Boxes
			total[lane] = total[lane] + c*b.Shift[box] - max(c, -c)*b.Radius[box]
			if factors[n][lane] = c * b.Slope[box]; leans != nil && c > 0 {
				gain := b.Centre[box] + float32(2*(lane/Boxes)-1)*leans[n]
				if !(gain > b.Low[box]) {
					gain = b.Low[box]
				}
				factors[n][lane] += c * min(gain, b.High[box])
			}
		}
		coefficients[pick] = Lanes{}
	}
}

// Caps are, for each box, how much of an input's budget a ReLU may use for a weight of 1. They
// are for a budget of one sign, and of the other.
type Caps struct {
	First, Second [Boxes]float32
	// Budget is the place of the first budget. The second is that with its lowest bit flipped.
	Budget int32
	_      [7]int32
}

// Recover takes a ReLU's weights, the negative parts of its coefficients. For each of its caps
// it draws min(weight·cap, budget) on both budgets, and scales the side whose draws add up to
// more down to the other. It adds the sum of one side's draws to total.
func Recover(total, coefficients *Lanes, budgets []Lanes, caps []Caps, draws []Lanes) {
	if len(caps) == 0 {
		return
	}
	for i := range caps {
		_ = budgets[caps[i].Budget|1]
	}
	if draws = draws[:2*len(caps)]; active.recover != nil {
		active.recover(&total[0], &coefficients[0], &budgets[0][0], &caps[0].First[0], &draws[0][0], len(caps))
		return
	}
	for lane, c := range coefficients {
		var sums [2]float32
		for i := range caps {
			for side, limit := range [2]float32{caps[i].First[lane%Boxes], caps[i].Second[lane%Boxes]} {
				draws[2*i+side][lane] = min(max(-c, 0)*limit, budgets[int(caps[i].Budget)^side][lane])
				sums[side] += draws[2*i+side][lane]
			}
		}
		least := min(sums[0], sums[1])
		total[lane] += least
		for k := range draws {
			budget := &budgets[int(caps[k/2].Budget)^k%2][lane]
			*budget = max(*budget-least/max(sums[k%2], leastSum)*draws[k][lane], 0)
		}
	}
}

// leastSum keeps a division by a sum of draws defined. It is the least normal float32.
const leastSum = 0x1p-126

// Budgets writes the positive and then the negative part of each coefficient, times its radius.
func Budgets(budgets, coefficients []Lanes, radii [][Boxes]float32) {
	if len(radii) == 0 {
		return
	}
	if budgets, coefficients = budgets[:2*len(radii)], coefficients[:len(radii)]; active.budgets != nil {
		active.budgets(&budgets[0][0], &coefficients[0][0], &radii[0][0], len(radii))
		return
	}
	for i := range radii {
		for lane, c := range &coefficients[i] {
			budgets[2*i][lane], budgets[2*i+1][lane] = max(c*radii[i][lane%Boxes], 0), max(-c*radii[i][lane%Boxes], 0)
		}
	}
}
