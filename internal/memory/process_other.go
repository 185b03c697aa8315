//go:build !linux

package memory

import "math"

func processRoom() uint64 { return math.MaxUint64 }

func heldBy(string) int64 { return 0 }

func adviseHuge([]byte) {}
