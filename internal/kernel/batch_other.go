//go:build !amd64 || purego

package kernel

var batchByLaneBits [1]batchKernels
