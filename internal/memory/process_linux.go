package memory

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// processRoom returns what ulimit -v and -d leave. Go never unmaps addresses, and
// a freed run of them may be too short to reuse, so a third is kept back.
func processRoom() uint64 {
	least := uint64(math.MaxUint64)
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
			continue
		}
		if resource == unix.RLIMIT_AS {
			mapped, _ := sizes("self")
			limit.Cur -= min(uint64(mapped), limit.Cur/8*7)
		}
		least = min(least, limit.Cur/3*2)
	}
	return least
}

// sizes returns a process's mapped and resident bytes, or zeros if it has ended.
func sizes(pid string) (mapped, resident int64) {
	text, _ := os.ReadFile("/proc/" + pid + "/statm")
	_, _ = fmt.Sscan(string(text), &mapped, &resident)
	return mapped * int64(os.Getpagesize()), resident * int64(os.Getpagesize())
}

// heldBy returns the resident bytes of a process and its descendants.
func heldBy(pid string) int64 {
	_, total := sizes(pid)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += heldBy(child)
		}
	}
	return total
}

// adviseHuge needs whole pages, as Go's large objects are. Refused advice changes nothing.
func adviseHuge(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
