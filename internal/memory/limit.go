// Package memory keeps the process, with its solvers, within one limit.
//
// An engine sizes its work by [Share]. Work that grows as it goes runs under a
// [Guard], which ends its context if the process passes the limit all the same.
package memory

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"proofmap/internal/workers"
)

var chosen atomic.Int64 // 0 for the default

// SetLimit sets the limit in bytes, or the default for 0, and has the garbage
// collector aim below it.
func SetLimit(bytes int64) {
	chosen.Store(bytes)
	debug.SetMemoryLimit(Limit() / 8 * 7)
}

// DelayCollection puts the first garbage collection at 16 MB, which spares a short run most of them.
func DelayCollection() {
	const lazy = 400
	usual := debug.SetGCPercent(lazy)
	runtime.AddCleanup(new([32]byte), func(usual int) {
		if chosen := debug.SetGCPercent(usual); chosen != lazy { // by the command, since
			debug.SetGCPercent(chosen)
		}
	}, usual)
}

// Limit returns the limit in bytes. By default it is most of what the machine, the
// control group and the limits on the process left when it was first asked for.
func Limit() int64 {
	if bytes := chosen.Load(); bytes > 0 {
		return bytes
	}
	return available() / 5 * 4
}

var available = sync.OnceValue(func() int64 {
	least := processRoom()
	if machine, err := mem.VirtualMemory(); err == nil && machine.Available > 0 {
		least = min(least, machine.Available)
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		least = min(least, group)
	}
	return int64(min(least, math.MaxInt))
})

// Share returns how many bytes the work on one task should hold at most. The
// shares come to half of the limit. The rest is for networks, proofs and garbage.
func Share() int { return int(min(Limit()/2/max(1, workers.Busy()), math.MaxInt)) }

// Copies returns how many times what the process holds now would fit in the limit.
// It bounds the cores that a task may spread to, if each needs as much again.
func Copies() int { return int(Limit() / held()) }

// held returns the bytes that Go has from the system and hasn't given back.
func held() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
