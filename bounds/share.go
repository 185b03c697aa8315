package bounds

import (
	"sync"
	"sync/atomic"

	"proofmap/internal/kernel"
)

// One pass over a large generator takes seconds, and may be the whole proof. Its
// rows are independent, so spare cores take some. Each row is computed as it
// would be alone, so the result doesn't depend on how many help.

// Cores lends spare processors.
type Cores interface {
	TryAcquire() bool
	Release()
}

// minShared is the least work, in multiply-adds, that pays for waking a core.
const minShared = 1 << 20

// Share calls do for each number in [0, n), some at once on spare cores, which may be nil.
func Share(cores Cores, n int, do func(k int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	var work func()
	work = func() {
		for k := int(next.Add(1) - 1); k < n; k = int(next.Add(1) - 1) {
			if k+1 < n && cores != nil && cores.TryAcquire() {
				wg.Go(func() {
					defer cores.Release()
					work()
				})
			}
			do(k)
		}
	}
	work()
	wg.Wait()
}

// maxParts keeps the parts of one product wide enough for the kernels.
const maxParts = 8

// share calls do on ranges that cover [0, n), some of them at once.
func (b *Bounder) share(n, work int, do func(from, to int)) {
	parts := max(1, min(n, work/minShared, maxParts))
	if b.Cores == nil {
		parts = 1
	}
	Share(b.Cores, parts, func(k int) { do(k*n/parts, (k+1)*n/parts) })
}

// shareRows is share for one sweep over a matrix. It keeps rows in fours, since
// a kernel's rounding may depend on a row's place among them.
func (b *Bounder) shareRows(rows, width int, do func(from, to int)) {
	const group, readCost = 4, 16 // an entry from memory costs that many multiply-adds
	b.share((rows+group-1)/group, rows*width*readCost, func(from, to int) { do(group*from, min(rows, group*to)) })
}

// The rest are kernels that share large jobs, and allocate nothing for small ones.

func (b *Bounder) product(c, left, right kernel.Mat, rows, cols, depth int) {
	if work := rows * cols * depth; work >= 2*minShared {
		b.share(rows, work, func(from, to int) {
			kernel.Product(c.From(from, 0), left.From(from, 0), right, to-from, cols, depth, kernel.Accumulate)
		})
		return
	}
	kernel.Product(c, left, right, rows, cols, depth, kernel.Accumulate)
}

func (b *Bounder) addAbsDots(dst []float64, a table, x []float64) {
	if len(dst)*a.head >= minShared {
		b.shareRows(len(dst), a.head, func(from, to int) { a.from(from).addAbsDots(dst[from:to], x) })
		return
	}
	a.addAbsDots(dst, x)
}

// scaleRows applies to some heads the factors and shifts that rebase left.
func (b *Bounder) scaleRows(dst, src kernel.Mat, width int) {
	if len(b.factors)*width >= minShared {
		b.shareRows(len(b.factors), width, func(from, to int) {
			kernel.ScaleRows(dst.From(from, 0), src.From(from, 0), b.factors[from:to], b.shifts[from:to], width)
		})
		return
	}
	kernel.ScaleRows(dst, src, b.factors, b.shifts, width)
}
