package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPD. A NaN meets the two negative ones.
const (
	notEqual   = 0x04
	notGreater = 0x1a
	greater    = 0x1e
)

func init() {
	families["batch"] = func(s isa) {
		x, y, z := s.vec(0), s.vec(1), s.vec(2)
		binary(s, "max", func() { maximum(s) })
		binary(s, "mulNonzero", func() {
			zero(z)
			build.VMULPD(x, y, y)
			keepWhere(s, y, x, notEqual, z)
		})
		gate(s, "gateAbove", greater)
		gate(s, "gateNotAbove", notGreater)
		spread(s)
		moveRows(s, "gatherRows", func(row operand.Mem, picked []operand.Mem, masked bool) {
			s.load(picked[0], x, masked)
			s.store(x, row, masked)
		}, "source", "left")
		moveRows(s, "scatterRows", func(row operand.Mem, picked []operand.Mem, masked bool) {
			s.load(row, x, masked)
			addTo(s, picked[0], masked)
		}, "down", "left")
		moveRows(s, "pickMax", func(row operand.Mem, picked []operand.Mem, masked bool) {
			s.load(picked[0], x, masked)
			s.load(picked[1], y, masked)
			maximum(s)
			s.store(x, row, masked)
		}, "source", "left", "source", "right")
		moveRows(s, "routeMax", func(row operand.Mem, picked []operand.Mem, masked bool) {
			up, left, right := s.vec(3), s.vec(4), s.vec(5)
			s.load(row, up, masked)
			s.load(picked[0], left, masked)
			s.load(picked[1], right, masked)
			for side, predicate := range []uint64{notGreater, greater} {
				keepWhere(s, up, right, predicate, left)
				addTo(s, picked[2+side], masked)
			}
		}, "source", "left", "source", "right", "down", "left", "down", "right")
		summarise(s)
	}
}

// maximum takes registers 0 and 1 in both orders. The results differ only on a
// NaN, which survives the or.
func maximum(s isa) {
	x, y, z := s.vec(0), s.vec(1), s.vec(2)
	build.VMAXPD(x, y, z)
	build.VMAXPD(y, x, x)
	build.VORPD(z, x, x)
}

// addTo adds register 0 to memory.
func addTo(s isa, m operand.Mem, masked bool) {
	s.load(m, s.vec(1), masked)
	build.VADDPD(s.vec(1), s.vec(0), s.vec(0))
	s.store(s.vec(0), m, masked)
}

// keepWhere sets register 0 to value where a and b meet a predicate, and to
// zero elsewhere.
func keepWhere(s isa, value, a reg.Register, predicate uint64, b reg.Register) {
	if s == avx512 {
		build.VCMPPD(operand.Imm(predicate), b, a, reg.K2)
		build.VMOVUPD_Z(value, reg.K2, s.vec(0))
		return
	}
	build.VCMPPD(operand.Imm(predicate), b, a, s.vec(6))
	build.VANDPD(s.vec(6), value, s.vec(0))
}

func gate(s isa, name string, predicate uint64) {
	s.text(name, "func(dst, x, a, b *float64, n int)")
	elementwise(s, func() { keepWhere(s, s.vec(0), s.vec(1), predicate, s.vec(2)) }, "x", "a", "b")
}

func spread(s isa) {
	s.text("spread", "func(dst, values *float64, rows, lanes int)")
	last, stride := s.maskTail(param("lanes")), byteParam("lanes")
	dst, values := param("dst"), param("values")
	whileAtLeast(param("rows"), 1, func() {
		build.VBROADCASTSD(at(values, 0), s.vec(0))
		s.sweep(last, func(offset reg.Register, masked bool) { s.store(s.vec(0), indexed(dst, offset, 1), masked) })
		build.ADDQ(stride, dst)
		build.ADDQ(operand.Imm(8), values)
	})
	ret()
}

// moveRows visits each row of packed, with the rows that picks name: a matrix,
// then an index. It stops at an index from limit on, and returns the rows left.
func moveRows(s isa, name string, move func(row operand.Mem, picked []operand.Mem, masked bool), picks ...string) {
	s.text(name, "func(packed, source, down *float64, left, right *int32, rows, lanes, limit int) int")
	last, stride, packed, rows := s.maskTail(param("lanes")), byteParam("lanes"), param("packed"), param("rows")
	done, stop := build.GP64(), label("stop")
	build.XORL(done.As32(), done.As32())
	whileAtLeast(rows, 1, func() {
		var starts []reg.Register
		for pick := range slices.Chunk(picks, 2) {
			start := param(pick[1])
			build.MOVLQSX(indexed(start, done, 4), start)
			build.CMPQ(start, param("limit"))
			build.JAE(stop)
			build.IMULQ(stride, start)
			build.ADDQ(param(pick[0]), start)
			starts = append(starts, start)
		}
		s.sweep(last, func(offset reg.Register, masked bool) {
			var picked []operand.Mem
			for _, start := range starts {
				picked = append(picked, indexed(start, offset, 1))
			}
			move(indexed(packed, offset, 1), picked, masked)
		})
		build.ADDQ(stride, packed)
		build.INCQ(done)
	})
	mark(stop)
	build.Store(rows, build.ReturnIndex(0))
	ret()
}

func summarise(s isa) {
	s.text("summarise", "func(sums, lows, highs, x *float64, rows, lanes int)")
	last, stride := s.maskTail(param("lanes")), byteParam("lanes")
	results := []reg.Register{param("sums"), param("lows"), param("highs")}
	s.sweep(last, func(offset reg.Register, masked bool) {
		for i, result := range results {
			s.load(indexed(result, offset, 1), s.vec(i), masked)
		}
		x := param("x")
		whileAtLeast(param("rows"), 1, func() {
			s.load(indexed(x, offset, 1), s.vec(3), masked)
			build.VADDPD(s.vec(3), s.vec(0), s.vec(0))
			build.VMINPD(s.vec(3), s.vec(1), s.vec(1))
			build.VMAXPD(s.vec(3), s.vec(2), s.vec(2))
			build.ADDQ(stride, x)
		})
		for i, result := range results {
			s.store(s.vec(i), indexed(result, offset, 1), masked)
		}
	})
	ret()
}
