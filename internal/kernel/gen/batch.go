package main

import (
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
		binary(s, "max", func() {
			// The two orders differ only on a NaN, which survives the or.
			build.VMAXPD(x, y, z)
			build.VMAXPD(y, x, x)
			build.VORPD(z, x, x)
		})
		binary(s, "mulNonzero", func() {
			zero(z)
			build.VMULPD(x, y, y)
			keepWhere(s, y, x, notEqual, z)
		})
		gate(s, "gateAbove", greater)
		gate(s, "gateNotAbove", notGreater)
		spread(s)
		moveRows(s, "gatherRows", func(row, picked operand.Mem, masked bool) {
			s.load(picked, x, masked)
			s.store(x, row, masked)
		})
		moveRows(s, "scatterRows", func(row, picked operand.Mem, masked bool) {
			s.load(picked, x, masked)
			s.load(row, y, masked)
			build.VADDPD(y, x, x)
			s.store(x, picked, masked)
		})
		summarise(s)
	}
}

// keepWhere sets register 0 to value where a and b meet a predicate, and to
// zero elsewhere. It may change b.
func keepWhere(s isa, value, a reg.Register, predicate uint64, b reg.Register) {
	if s == avx512 {
		build.VCMPPD(operand.Imm(predicate), b, a, reg.K2)
		build.VMOVUPD_Z(value, reg.K2, s.vec(0))
		return
	}
	build.VCMPPD(operand.Imm(predicate), b, a, b)
	build.VANDPD(b, value, s.vec(0))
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

// moveRows pairs each row of packed with the row of source that its index picks.
// It stops at an index from limit on, and returns how many rows are left.
func moveRows(s isa, name string, move func(row, picked operand.Mem, masked bool)) {
	s.text(name, "func(packed, source *float64, index *int32, rows, lanes, limit int) int")
	last, stride := s.maskTail(param("lanes")), byteParam("lanes")
	packed, source, index, rows, limit := param("packed"), param("source"), param("index"), param("rows"), param("limit")
	stop := label("stop")
	whileAtLeast(rows, 1, func() {
		picked := build.GP64()
		build.MOVLQSX(at(index, 0), picked)
		build.CMPQ(picked, limit)
		build.JAE(stop)
		build.IMULQ(stride, picked)
		build.ADDQ(source, picked)
		s.sweep(last, func(offset reg.Register, masked bool) {
			move(indexed(packed, offset, 1), indexed(picked, offset, 1), masked)
		})
		build.ADDQ(stride, packed)
		build.ADDQ(operand.Imm(4), index)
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
