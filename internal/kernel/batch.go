package kernel

//go:generate go run ./gen -family batch -pkg kernel -out batch_gen_amd64.s -stubs batch_gen_amd64.go

// These kernels evaluate and differentiate a graph for a batch of points. A row
// holds one value for each of the batch's lanes.

type (
	gateKernel func(dst, x, a, b *float64, n int)
	moveKernel func(packed, source, down *float64, left, right *int32, rows, lanes, limit int) (undone int)
)

type batchKernels struct {
	max, mulNonzero         binaryKernel
	gateAbove, gateNotAbove gateKernel
	gatherRows, scatterRows moveKernel
	pickMax, routeMax       moveKernel
	spread                  func(dst, values *float64, rows, lanes int)
	summarise               func(sums, lows, highs, x *float64, rows, lanes int)
}

func batch() *batchKernels { return &batchByLaneBits[active.laneBits] }

// Max sets dst[i] = max(x[i], y[i]), and keeps a NaN.
func Max(dst, x, y []float64) {
	if !batch().max.ran(dst, x, y) {
		for i := range dst {
			dst[i] = max(x[i], y[i])
		}
	}
}

// MulNonzero sets dst[i] = x[i]·y[i], but 0 where x[i] is, whatever y[i] holds.
func MulNonzero(dst, x, y []float64) {
	if !batch().mulNonzero.ran(dst, x, y) {
		for i := range dst {
			dst[i] = keep(x[i]*y[i], x[i] != 0)
		}
	}
}

// Gate sets dst[i] = x[i] where a[i] > b[i] is as above says, and 0 elsewhere.
func Gate(dst, x, a, b []float64, above bool) {
	gate, n := batch().gateNotAbove, len(dst)
	if above {
		gate = batch().gateAbove
	}
	if gate != nil && n > 0 {
		gate(&dst[0], &x[:n][0], &a[:n][0], &b[:n][0], n)
		return
	}
	for i := range dst {
		dst[i] = keep(x[i], (a[i] > b[i]) == above)
	}
}

func keep(x float64, wanted bool) float64 {
	if wanted {
		return x
	}
	return 0
}

// Spread fills row i of dst with values[i].
func Spread(dst, values []float64, lanes int) {
	dst = dst[:len(values)*lanes]
	switch spread := batch().spread; {
	case lanes == 1:
		copy(dst, values)
	case spread != nil && len(dst) > 0:
		spread(&dst[0], &values[0], len(values), lanes)
	default:
		for i, value := range values {
			row := dst[i*lanes:][:lanes]
			for j := range row {
				row[j] = value
			}
		}
	}
}

// ran runs the kernel, unless the Go twin must, or is faster for a single lane.
func (k moveKernel) ran(packed, source, down []float64, left, right []int32, lanes int) bool {
	if packed = packed[:len(left)*lanes]; k == nil || lanes == 1 || len(packed) == 0 {
		return false
	}
	if k(&packed[0], &source[0], &down[0], &left[0], &right[:len(left)][0], len(left), lanes, min(len(source), len(down))/lanes) > 0 {
		panic("kernel: row outside the matrix")
	}
	return true
}

// GatherRows copies row index[i] of src to row i of dst.
func GatherRows(dst, src []float64, index []int32, lanes int) {
	if !batch().gatherRows.ran(dst, src, src, index, index, lanes) {
		for j := range lanes {
			for i, from := range index {
				dst[i*lanes+j] = src[int(from)*lanes+j]
			}
		}
	}
}

// ScatterRows adds row i of src to row index[i] of dst.
func ScatterRows(dst, src []float64, index []int32, lanes int) {
	if !batch().scatterRows.ran(src, dst, dst, index, index, lanes) {
		for j := range lanes {
			for i, to := range index {
				dst[int(to)*lanes+j] += src[i*lanes+j]
			}
		}
	}
}

// PickMax sets row i of dst to the [Max] of rows left[i] and right[i] of src.
func PickMax(dst, src []float64, left, right []int32, lanes int) {
	if !batch().pickMax.ran(dst, src, src, left, right, lanes) {
		for j := range lanes {
			for i, from := range left {
				dst[i*lanes+j] = max(src[int(from)*lanes+j], src[int(right[i])*lanes+j])
			}
		}
	}
}

// RouteMax adds each value of up to down, at the place in src that [PickMax]
// took it from. A tie goes to the left.
func RouteMax(down, up, src []float64, left, right []int32, lanes int) {
	if !batch().routeMax.ran(up, src, down, left, right, lanes) {
		for j := range lanes {
			for i, from := range left {
				winner := int(from)*lanes + j
				if rival := int(right[i])*lanes + j; src[rival] > src[winner] {
					winner = rival
				}
				down[winner] += up[i*lanes+j]
			}
		}
	}
}

// Summarise folds the rows of x, in order, into each lane's sum, least value
// and greatest value. A NaN reaches the sum, but perhaps not the other two.
func Summarise(sums, lows, highs, x []float64) {
	lanes := len(sums)
	if summarise := batch().summarise; summarise != nil && len(x) > 0 {
		summarise(&sums[0], &lows[:lanes][0], &highs[:lanes][0], &x[0], len(x)/lanes, lanes)
		return
	}
	for ; len(x) > 0; x = x[lanes:] {
		for j, v := range x[:lanes] {
			sums[j], lows[j], highs[j] = sums[j]+v, min(lows[j], v), max(highs[j], v)
		}
	}
}
