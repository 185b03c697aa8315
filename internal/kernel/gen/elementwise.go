package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["elementwise"] = func(s isa) {
		x, y := s.vec(0), s.vec(1)
		binary(s, "add", func() { build.VADDPD(y, x, x) })
		binary(s, "mul", func() { build.VMULPD(y, x, x) })
		binary(s, "div", func() { build.VDIVPD(y, x, x) })
		unary(s, "relu", func() {
			// With a NaN the instruction returns its first operand here, x.
			zero(y)
			build.VMAXPD(x, y, x)
		})
		unary(s, "exp", func() { exp(s) })
		unary(s, "sigmoid", func() { sigmoid(s) })
		unary(s, "tanh", func() { tanh(s) })
	}
}

// unary writes a kernel whose body maps register 0 in place.
func unary(s isa, name string, body func()) {
	s.text(name, "func(dst, x *float64, n int)")
	elementwise(s, body, "x")
}

// binary writes a kernel whose body maps registers 0 and 1 to register 0.
func binary(s isa, name string, body func()) {
	s.text(name, "func(dst, x, y *float64, n int)")
	elementwise(s, body, "x", "y")
}

func elementwise(s isa, body func(), names ...string) {
	last, dst := s.maskTail(param("n")), param("dst")
	var sources []reg.Register
	for _, name := range names {
		sources = append(sources, param(name))
	}
	s.sweep(last, func(offset reg.Register, masked bool) {
		for i, source := range sources {
			s.load(indexed(source, offset, 1), s.vec(i), masked)
		}
		body()
		s.store(s.vec(0), indexed(dst, offset, 1), masked)
	})
	ret()
}

// The method and its error are argued beside the Go twin, in exp.go.
const (
	rounder = 0x1.8p52 + 1023
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
	degree  = 13
)

// reduce clamps register 0 and writes it as k·ln 2 + r. It leaves e^r − 1 in
// register 0, k in register 1, and k + rounder in register 2.
func reduce(s isa, limit float64) {
	x, k, rounded, sum := s.vec(0), s.vec(1), s.vec(2), s.vec(3)
	build.VMOVUPD(constant(-limit), k)
	build.VMAXPD(x, k, x)
	build.VMOVUPD(constant(limit), k)
	build.VMINPD(x, k, x)
	build.VMOVUPD(constant(rounder), rounded)
	build.VFMADD231PD(constant(math.Log2E), x, rounded)
	build.VSUBPD(constant(rounder), rounded, k)
	build.VFNMADD231PD(constant(ln2High), k, x)
	build.VFNMADD231PD(constant(ln2Low), k, x)
	factorial := 1.0
	for n := 2; n <= degree; n++ {
		factorial *= float64(n)
	}
	build.VMOVUPD(constant(1/factorial), sum)
	for n := degree; n > 1; n-- {
		factorial /= float64(n)
		build.VFMADD213PD(constant(1/factorial), x, sum)
	}
	build.VMULPD(sum, x, x)
}

// power turns k + rounder into 2^k.
func power(v reg.Register) { build.VPSLLQ(operand.Imm(52), v, v) }

func exp(s isa) {
	x, k, half := s.vec(0), s.vec(1), s.vec(2)
	reduce(s, 750)
	build.VADDPD(constant(1), x, x)
	if s == avx512 {
		build.VSCALEFPD(k, x, x)
		return
	}
	build.VMOVUPD(constant(rounder), half)
	build.VFMADD231PD(constant(0.5), k, half)
	build.VSUBPD(half, k, k)
	build.VADDPD(constant(rounder), k, k)
	build.VADDPD(constant(rounder), k, k)
	for _, factor := range []reg.Register{half, k} {
		power(factor)
		build.VMULPD(factor, x, x)
	}
}

func sigmoid(s isa) {
	x, one := s.vec(0), s.vec(1)
	build.VMULPD(constant(-1), x, x)
	exp(s)
	build.VMOVUPD(constant(1), one)
	build.VADDPD(one, x, x)
	build.VDIVPD(x, one, x)
}

func tanh(s isa) {
	x, y, scale := s.vec(0), s.vec(1), s.vec(2)
	build.VADDPD(x, x, x)
	reduce(s, 40)
	power(scale)
	build.VSUBPD(constant(1), scale, y)
	build.VFMADD213PD(y, scale, x)
	build.VADDPD(constant(2), x, y)
	build.VDIVPD(y, x, x)
}
