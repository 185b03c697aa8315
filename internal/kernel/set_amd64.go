//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorSets() []*instructionSet {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := &instructionSet{
		name: "avx2", lanes: 4, laneBits: 2, panelVectors: 2, peak: peakAVX2, adam: adamAVX2,
		panels: &panels{
			{1: direct1AVX2, 2: direct2AVX2, wideVectors: direct8AVX2},
			{1: indirect1AVX2, 2: indirect2AVX2, wideVectors: indirect8AVX2},
		},
		dotRows: dotRowsAVX2, absDotRows: absDotRowsAVX2, scaleRows: scaleRowsAVX2, selectWindow: selectWindowAVX2,
		addAbsRows: addAbsRowsAVX2, scalePositive: scalePositiveAVX2,
		addLeast: addLeastAVX2, farthest: farthestAVX2, backReLU: backReLUAVX2, forthReLU: forthReLUAVX2,
		laneHeads: laneHeadsAVX2, laneBlocks: laneBlocksAVX2, relaxLanes: relaxLanesAVX2, relaxLeaning: relaxLeaningAVX2,
		recover: recoverAVX2, budgets: budgetsAVX2,
		add: addAVX2, mul: mulAVX2, div: divAVX2,
		relu: reluAVX2, exp: expAVX2, sigmoid: sigmoidAVX2, tanh: tanhAVX2,
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return []*instructionSet{avx2}
	}
	avx512 := &instructionSet{
		name: "avx512", lanes: 8, laneBits: 3, panelVectors: 3, peak: peakAVX512, adam: adamAVX512,
		panels: &panels{
			{1: direct1AVX512, 2: direct2AVX512, 3: direct3AVX512, wideVectors: direct8AVX512},
			{1: indirect1AVX512, 2: indirect2AVX512, 3: indirect3AVX512, wideVectors: indirect8AVX512},
		},
		dotRows: dotRowsAVX512, absDotRows: absDotRowsAVX512, scaleRows: scaleRowsAVX512, selectWindow: selectWindowAVX512,
		addAbsRows: addAbsRowsAVX512, scalePositive: scalePositiveAVX512,
		addLeast: addLeastAVX512, farthest: farthestAVX512, backReLU: backReLUAVX512, forthReLU: forthReLUAVX512,
		laneHeads: laneHeadsAVX2, laneBlocks: laneBlocksAVX2, relaxLanes: relaxLanesAVX2, relaxLeaning: relaxLeaningAVX2,
		recover: recoverAVX2, budgets: budgetsAVX2,
		add: addAVX512, mul: mulAVX512, div: divAVX512,
		relu: reluAVX512, exp: expAVX512, sigmoid: sigmoidAVX512, tanh: tanhAVX512,
	}
	return []*instructionSet{avx512, avx2}
}
