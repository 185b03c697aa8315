package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A quick job shows no progress, and a log gets few lines.
const (
	barInterval = 200 * time.Millisecond
	logInterval = 30 * time.Second
)

// A progress reports a job on stderr: as a bar on a terminal, and as lines
// elsewhere. It is not safe for concurrent use.
type progress struct {
	label    string
	terminal bool
	shown    time.Time
	bar      *progressbar.ProgressBar
}

func newProgress(label string) *progress {
	return &progress{label: label, terminal: term.IsTerminal(int(os.Stderr.Fd())), shown: time.Now()}
}

func (p *progress) update(done, total int) {
	switch waited := time.Since(p.shown); {
	case !p.terminal && waited >= logInterval:
		fmt.Fprintf(os.Stderr, "%s: %d of %d\n", p.label, done, total)
	case !p.terminal || waited < barInterval:
		return
	default:
		if p.bar == nil {
			p.bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.label),
				progressbar.OptionShowCount(), progressbar.OptionFullWidth(), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set(done)
	}
	p.shown = time.Now()
}

// finish clears the bar. The progress can then report another job.
func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
