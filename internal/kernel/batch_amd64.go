//go:build !purego

package kernel

var batchByLaneBits = [...]batchKernels{
	2: {
		maxAVX2, mulNonzeroAVX2, gateAboveAVX2, gateNotAboveAVX2,
		gatherRowsAVX2, scatterRowsAVX2, pickMaxAVX2, routeMaxAVX2, spreadAVX2, summariseAVX2,
	},
	3: {
		maxAVX512, mulNonzeroAVX512, gateAboveAVX512, gateNotAboveAVX512,
		gatherRowsAVX512, scatterRowsAVX512, pickMaxAVX512, routeMaxAVX512, spreadAVX512, summariseAVX512,
	},
}
