package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["adam"] = adam }

// adam is described beside its Go twin.
func adam(s isa) {
	s.text("adam", "func(w, gradient, mean, square *float64, n int, beta1, beta2, rate, epsilon, floor float64)")
	last := s.maskTail(param("n"))
	arrays := []reg.Register{param("w"), param("gradient"), param("mean"), param("square")}
	w, g, mean, square, t := s.vec(0), s.vec(1), s.vec(2), s.vec(3), s.vec(4)
	beta1, beta2, rate, epsilon, floor := s.vec(5), s.vec(6), s.vec(7), s.vec(8), s.vec(9)
	for i, name := range []string{"beta1", "beta2", "rate", "epsilon", "floor"} {
		build.Load(build.Param(name), reg.X0)
		build.VBROADCASTSD(reg.X0, s.vec(5+i))
	}
	s.sweep(last, func(offset reg.Register, masked bool) {
		for i, array := range arrays {
			s.load(indexed(array, offset, 1), s.vec(i), masked)
		}
		build.VFMADD213PD(g, beta1, mean)
		build.VMULPD(beta2, square, square)
		build.VFMADD231PD(g, g, square)
		build.VSQRTPD(square, t)
		build.VADDPD(epsilon, t, t)
		build.VDIVPD(t, mean, t)
		build.VFNMADD231PD(rate, t, w)
		build.VMOVAPD(floor, g)
		for i, array := range arrays {
			s.store(s.vec(i), indexed(array, offset, 1), masked)
		}
	})
	ret()
}
