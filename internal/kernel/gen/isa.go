package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa hides what differs between the instruction sets: the width of a
// vector, and how the last, partial vector of a row is masked.
type isa struct {
	name  string
	lanes int
}

var (
	avx2   = isa{"AVX2", 4}
	avx512 = isa{"AVX512", 8}
)

func (s isa) bytes() int { return 8 * s.lanes }

// text starts a kernel, whose name ends in the instruction set's.
func (s isa) text(name, signature string) {
	build.TEXT(name+s.name, attr.NOSPLIT, signature)
	build.Pragma("noescape")
}

func ret() {
	build.VZEROUPPER()
	build.RET()
}

// vec returns vector register i. AVX2 keeps its mask in register 15.
func (s isa) vec(i int) reg.VecPhysical {
	spec := reg.S512
	if s == avx2 {
		spec = reg.S256
	}
	return reg.Vector.Lookup(reg.Index(i), spec).(reg.VecPhysical)
}

func param(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

// byteParam loads a count of float64s as a count of bytes.
func byteParam(name string) reg.GPVirtual {
	r := param(name)
	build.SHLQ(operand.Imm(3), r)
	return r
}

func clone(r reg.Register) reg.GPVirtual {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

var labels int

func label(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, labels))
}

func mark(l operand.LabelRef) { build.Label(string(l)) }

// whileAtLeast runs body, and takes step from counter, while counter ≥ step.
func whileAtLeast(counter reg.Register, step int, body func()) {
	loop, done := label("loop"), label("done")
	build.CMPQ(counter, operand.Imm(uint64(step)))
	build.JL(done)
	mark(loop)
	body()
	build.SUBQ(operand.Imm(uint64(step)), counter)
	build.CMPQ(counter, operand.Imm(uint64(step)))
	build.JGE(loop)
	mark(done)
}

var tables = map[string]operand.Mem{}

// table returns read-only data, written on first use.
func table(name string, words ...uint64) operand.Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = build.GLOBL(name, attr.RODATA|attr.NOPTR)
		for i, word := range words {
			build.DATA(8*i, operand.U64(word))
		}
	}
	return tables[name]
}

// constant returns a vector in memory with x in every lane.
func constant(x float64) operand.Mem {
	b := math.Float64bits(x)
	return table(fmt.Sprintf("c%016x", b), b, b, b, b, b, b, b, b)
}

// setMask selects the first count lanes, for 0 ≤ count ≤ lanes.
func (s isa) setMask(count reg.Register) {
	r := build.GP64()
	if s == avx512 {
		build.XORL(r.As32(), r.As32())
		build.BTSQ(count, r)
		build.DECQ(r)
		build.KMOVW(r.As32(), reg.K1)
		return
	}
	const on = math.MaxUint64
	build.LEAQ(table("masks", on, on, on, on, 0, 0, 0, 0).Offset(32), r)
	back := clone(count)
	build.NEGQ(back)
	build.VMOVDQU(indexed(r, back, 8), s.vec(15))
}

// load reads a vector, or only its selected lanes and zeros.
func (s isa) load(from operand.Mem, to reg.Register, masked bool) {
	switch {
	case !masked:
		build.VMOVUPD(from, to)
	case s == avx512:
		build.VMOVUPD_Z(from, reg.K1, to)
	default:
		build.VMASKMOVPD(from, s.vec(15), to)
	}
}

// store writes a vector, or only its selected lanes.
func (s isa) store(from reg.Register, to operand.Mem, masked bool) {
	switch {
	case !masked:
		build.VMOVUPD(from, to)
	case s == avx512:
		build.VMOVUPD(from, reg.K1, to)
	default:
		build.VMASKMOVPD(from, s.vec(15), to)
	}
}

func zero(v reg.Register) { build.VXORPD(v, v, v) }

// maskTail selects the lanes of the last vector of count ≥ 1 elements, and
// returns that vector's offset in bytes.
func (s isa) maskTail(count reg.Register) reg.Register {
	whole, tail := clone(count), clone(count)
	build.DECQ(whole)
	build.ANDQ(operand.I32(-s.lanes), whole)
	build.SUBQ(whole, tail)
	s.setMask(tail)
	build.SHLQ(operand.Imm(3), whole)
	return whole
}

// sweep runs body on each vector up to the one that maskTail returned.
func (s isa) sweep(last reg.Register, body func(offset reg.Register, masked bool)) {
	offset, loop, tail := build.GP64(), label("vector"), label("tail")
	build.XORL(offset.As32(), offset.As32())
	build.TESTQ(last, last)
	build.JZ(tail)
	mark(loop)
	body(offset, false)
	build.ADDQ(operand.Imm(uint64(s.bytes())), offset)
	build.CMPQ(offset, last)
	build.JL(loop)
	mark(tail)
	body(offset, true)
}
