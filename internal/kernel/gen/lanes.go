package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are described beside their Go twins.
func init() {
	families["lanes"] = func(s isa) {
		if s == avx2 {
			laneHeads(s)
			laneBlocks(s)
			recoverLanes(s)
			budgets(s)
			relaxLanes(s, "relaxLanes", false)
			relaxLanes(s, "relaxLeaning", true)
		}
	}
}

const (
	laneVectors = 4
	laneBytes   = 128
	lanePadding = 3
)

// eachPick runs body with each pick in turn.
func eachPick(body func(pick reg.Register)) {
	picks := param("picks")
	whileAtLeast(param("n"), 1, func() {
		pick := build.GP64()
		build.MOVL(at(picks, 0), pick.As32())
		body(pick)
		build.ADDQ(operand.Imm(4), picks)
	})
}

// addRuns keeps the sums of three columns in registers, while rows runs step for each row
// with the address of its three values.
func addRuns(s isa, sums [lanePadding]operand.Mem, rows func(step func(values operand.Mem, factors reg.Register))) {
	each := func(move func(sum operand.Mem, held reg.Register)) {
		for i := range lanePadding * laneVectors {
			move(sums[i/laneVectors].Offset(i%laneVectors*s.bytes()), s.vec(i))
		}
	}
	each(func(sum operand.Mem, held reg.Register) { build.VMOVUPS(sum, held) })
	rows(func(values operand.Mem, factors reg.Register) {
		for j := range lanePadding {
			build.VBROADCASTSS(values.Offset(4*j), s.vec(12+j))
		}
		for v := range laneVectors {
			build.VMOVUPS(at(factors, v*s.bytes()), s.vec(15))
			for j := range lanePadding {
				build.VFMADD231PS(s.vec(15), s.vec(12+j), s.vec(j*laneVectors+v))
			}
		}
	})
	each(func(sum operand.Mem, held reg.Register) { build.VMOVUPS(held, sum) })
}

func laneHeads(s isa) {
	s.text("laneHeads", "func(coefficients, factors, heads *float32, picks *int32, n, stride int)")
	sums, heads, stride := param("coefficients"), param("heads"), param("stride")
	whileAtLeast(param("stride"), lanePadding, func() {
		addRuns(s, [...]operand.Mem{at(sums, 0), at(sums, laneBytes), at(sums, 2*laneBytes)}, func(step func(operand.Mem, reg.Register)) {
			factors := param("factors")
			eachPick(func(pick reg.Register) {
				build.IMULQ(stride, pick)
				step(indexed(heads, pick, 4), factors)
				build.ADDQ(operand.U32(laneBytes), factors)
			})
		})
		build.ADDQ(operand.U32(lanePadding*laneBytes), sums)
		build.ADDQ(operand.Imm(4*lanePadding), heads)
	})
	ret()
}

func laneBlocks(s isa) {
	s.text("laneBlocks", "func(coefficients, factors, values *float32, offsets, blocks, picks *int32, n int)")
	first := param("factors")
	word := func(from operand.Mem) reg.Register {
		r := build.GP64()
		build.MOVL(from, r.As32())
		return r
	}
	eachPick(func(pick reg.Register) {
		build.SHLQ(operand.Imm(4), pick)
		build.ADDQ(param("blocks"), pick)
		offsets, values := word(at(pick, 0)), word(at(pick, 4))
		build.LEAQ(indexed(param("offsets"), offsets, 4), offsets)
		build.LEAQ(indexed(param("values"), values, 4), values)
		whileAtLeast(word(at(pick, 12)), 1, func() {
			var sums [lanePadding]operand.Mem
			for j := range sums {
				sum := word(at(offsets, 4*j))
				build.ADDQ(param("coefficients"), sum)
				sums[j] = at(sum, 0)
			}
			addRuns(s, sums, func(step func(operand.Mem, reg.Register)) {
				factors := clone(first)
				whileAtLeast(word(at(pick, 8)), 1, func() {
					step(at(values, 0), factors)
					build.ADDQ(operand.Imm(4*lanePadding), values)
					build.ADDQ(operand.U32(laneBytes), factors)
				})
			})
			build.ADDQ(operand.Imm(4*lanePadding), offsets)
		})
		rows := word(at(pick, 8))
		build.SHLQ(operand.Imm(7), rows)
		build.ADDQ(rows, first)
	})
	ret()
}

func relaxLanes(s isa, name string, leaning bool) {
	const slope, shift, radius, low, high, centre, bandBytes = 0, 64, 128, 192, 256, 320, 384
	s.text(name, "func(total, factors, coefficients, bands, leans *float32, picks *int32, n int)")
	total, factors, coefficients, bands, leans := param("total"), param("factors"), param("coefficients"), param("bands"), param("leans")
	c, x, gain, lean, nought, signless := s.vec(4), s.vec(5), s.vec(6), s.vec(7), s.vec(8), s.vec(9)
	zero(nought)
	build.VBROADCASTSS(table("signlessSingle", 0x7fffffff), signless)
	for v := range laneVectors {
		build.VMOVUPS(at(total, v*s.bytes()), s.vec(v))
	}
	eachPick(func(pick reg.Register) {
		band := build.GP64()
		build.IMUL3Q(operand.U32(bandBytes), pick, band)
		build.ADDQ(bands, band)
		build.SHLQ(operand.Imm(7), pick)
		build.ADDQ(coefficients, pick)
		if leaning {
			build.VBROADCASTSS(at(leans, 0), lean)
			build.ADDQ(operand.Imm(4), leans)
		}
		for v := range laneVectors {
			field := func(offset int) operand.Mem { return at(band, offset+v%2*s.bytes()) }
			build.VMOVUPS(at(pick, v*s.bytes()), c)
			build.VMOVUPS(nought, at(pick, v*s.bytes()))
			build.VFMADD231PS(field(shift), c, s.vec(v))
			build.VANDPS(signless, c, x)
			build.VFNMADD231PS(field(radius), x, s.vec(v))
			build.VMULPS(field(slope), c, x)
			if leaning {
				if build.VMOVUPS(field(centre), gain); v < laneVectors/2 {
					build.VSUBPS(lean, gain, gain)
				} else {
					build.VADDPS(lean, gain, gain)
				}
				build.VMAXPS(field(low), gain, gain) // a NaN gives way
				build.VMINPS(field(high), gain, gain)
				build.VMAXPS(nought, c, c)
				build.VFMADD231PS(gain, c, x)
			}
			build.VMOVUPS(x, at(factors, v*s.bytes()))
		}
		build.ADDQ(operand.U32(laneBytes), factors)
	})
	for v := range laneVectors {
		build.VMOVUPS(s.vec(v), at(total, v*s.bytes()))
	}
	ret()
}

// recoverLanes takes two vectors at a time, for the lower bounds and then the upper ones.
func recoverLanes(s isa) {
	const second, budget, capBytes = 64, 128, 160
	s.text("recover", "func(total, coefficients, budgets, caps, draws *float32, n int)")
	total, coefficients, budgets := param("total"), param("coefficients"), param("budgets")
	x, nought := s.vec(6), s.vec(7)
	zero(nought)
	build.VBROADCASTSS(table("leastSingle", 0x00800000), s.vec(8))
	for half := range 2 {
		weight, sum := func(v int) reg.Register { return s.vec(v) }, func(side, v int) reg.Register { return s.vec(2 + 2*side + v) }
		lanes := func(base reg.Register, v int) operand.Mem { return at(base, (2*half+v)*s.bytes()) }
		eachDraw := func(body func(side, v int, limit, budget, draw operand.Mem)) {
			caps, draws, place := param("caps"), param("draws"), build.GP64()
			whileAtLeast(param("n"), 1, func() {
				for side := range 2 {
					build.MOVL(at(caps, budget), place.As32())
					build.XORQ(operand.Imm(uint64(side)), place)
					build.SHLQ(operand.Imm(7), place)
					build.ADDQ(budgets, place)
					for v := range 2 {
						body(side, v, at(caps, side*second+v*s.bytes()), lanes(place, v), lanes(draws, v))
					}
					build.ADDQ(operand.U32(laneBytes), draws)
				}
				build.ADDQ(operand.U32(capBytes), caps)
			})
		}
		for v := range 2 {
			build.VSUBPS(lanes(coefficients, v), nought, weight(v))
			build.VMAXPS(nought, weight(v), weight(v))
			zero(sum(0, v))
			zero(sum(1, v))
		}
		eachDraw(func(side, v int, limit, budget, draw operand.Mem) {
			build.VMULPS(limit, weight(v), x)
			build.VMINPS(budget, x, x)
			build.VMOVUPS(x, draw)
			build.VADDPS(x, sum(side, v), sum(side, v))
		})
		for v := range 2 {
			build.VMINPS(sum(0, v), sum(1, v), weight(v))
			build.VADDPS(lanes(total, v), weight(v), x)
			build.VMOVUPS(x, lanes(total, v))
			for side := range 2 {
				build.VMAXPS(s.vec(8), sum(side, v), sum(side, v))
				build.VDIVPS(sum(side, v), weight(v), sum(side, v))
			}
		}
		eachDraw(func(side, v int, _, budget, draw operand.Mem) {
			build.VMOVUPS(budget, x)
			build.VFNMADD231PS(draw, sum(side, v), x)
			build.VMAXPS(nought, x, x)
			build.VMOVUPS(x, budget)
		})
	}
	ret()
}

func budgets(s isa) {
	s.text("budgets", "func(budgets, coefficients, radii *float32, n int)")
	out, coefficients, radii := param("budgets"), param("coefficients"), param("radii")
	x, part, nought := s.vec(0), s.vec(1), s.vec(2)
	zero(nought)
	whileAtLeast(param("n"), 1, func() {
		for v := range laneVectors {
			build.VMOVUPS(at(coefficients, v*s.bytes()), x)
			build.VMULPS(at(radii, v%2*s.bytes()), x, x)
			build.VMAXPS(nought, x, part)
			build.VMOVUPS(part, at(out, v*s.bytes()))
			build.VSUBPS(x, part, part)
			build.VMOVUPS(part, at(out, laneBytes+v*s.bytes()))
		}
		build.ADDQ(operand.U32(2*laneBytes), out)
		build.ADDQ(operand.U32(laneBytes), coefficients)
		build.ADDQ(operand.Imm(laneBytes/2), radii)
	})
	ret()
}
