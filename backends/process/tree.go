package process

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/mitchellh/go-ps"
)

// killTree kills a process, its descendants, and the groups that they lead.
func killTree(root int) {
	// A process that died before the snapshot would orphan its children, and
	// one that ran on could start more.
	freezeGroup(root)
	children := map[int][]int{}
	processes, _ := ps.Processes() // without a table, the group is all that can be found
	for _, p := range processes {
		children[p.PPid()] = append(children[p.PPid()], p.Pid())
	}
	for tree := []int{root}; len(tree) > 0; {
		pid := tree[0]
		tree = append(tree[1:], children[pid]...)
		delete(children, pid) // a reused id can make a cycle in the snapshot
		killGroup(pid)
		if p, err := os.FindProcess(pid); err == nil {
			_ = p.Kill()
			_ = p.Release()
		}
	}
}

// writersOf returns the processes whose stdout or stderr is the given pipe,
// where /proc shows that. It finds those that left their group and whose parent
// has died, which no tree holds.
func writersOf(pipe *os.File) []int {
	ours, err := pipe.Stat()
	if err != nil {
		return nil
	}
	var pids []int
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/[12]")
	for _, output := range outputs {
		if theirs, err := os.Stat(output); err == nil && os.SameFile(ours, theirs) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(filepath.Dir(output))))
			pids = append(pids, pid)
		}
	}
	return pids
}
