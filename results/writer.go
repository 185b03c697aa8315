package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"
)

// Quick tasks are written in batches, since two system calls would cost more
// than such a task. A record waits for at most flushDelay, and not at all if
// its task took longer than that.
const (
	flushDelay = 10 * time.Millisecond
	flushSize  = 1 << 18
)

// A Writer appends to a run, whose lock it holds.
type Writer struct {
	*Run
	unlock func()
	timer  *time.Timer

	// Guarded by the run's mutex.
	unflushedPack []byte
	waiting       int   // records that are not yet written
	err           error // the first failed write, after which nothing is written
}

func newWriter(dir string, manifest Manifest, unlock func()) (*Writer, error) {
	run, err := open(dir, manifest, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	w := &Writer{Run: run, unlock: unlock}
	w.timer = time.AfterFunc(math.MaxInt64, func() { _ = w.Flush() }) // the next call reports a failure
	if err := w.repair(); err != nil {
		w.timer.Stop()
		run.Close()
		return nil, err
	}
	return w, nil
}

// repair drops a torn line, and withdraws the verdicts whose certificates a
// power cut has lost, before new certificates take their place in the pack.
func (w *Writer) repair() error {
	if err := w.journal.Truncate(w.journalSize); err != nil {
		return err
	}
	if w.unterminated {
		w.unflushed, w.journalSize = []byte("\n"), w.journalSize+1
	}
	for _, id := range slices.Sorted(maps.Keys(w.lost)) {
		if err := w.Append(Record{Cell: id, Outcome: Outcome{Reason: "its certificate was lost"}}); err != nil {
			return err
		}
	}
	return w.Flush()
}

// Append stores a record and its new certificates.
func (w *Writer) Append(record Record) error {
	proofs := record.proofs()
	if proofs != nil {
		w.mu.Lock()
		for _, proof := range proofs {
			if proof.unstored != nil {
				w.unflushedPack = append(w.unflushedPack, proof.unstored...)
				*proof = Proof{Offset: w.packSize, Size: int64(len(proof.unstored))}
				w.packSize += proof.Size
			}
		}
		w.mu.Unlock()
	}
	line, err := json.Marshal(&record)
	if err != nil {
		return fmt.Errorf("cell %d: %w", record.Cell, err)
	}
	if len(line) >= maxLine {
		return fmt.Errorf("cell %d: a record of %d bytes is past the limit of %d", record.Cell, len(line), maxLine)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	first := len(w.unflushed) == 0
	w.note(&record, proofs != nil, w.journalSize, len(line)+1)
	w.unflushed = append(append(w.unflushed, line...), '\n')
	w.journalSize += int64(len(line) + 1)
	w.waiting++
	if float64(w.entries[record.Cell].seconds) > flushDelay.Seconds() || len(w.unflushed)+len(w.unflushedPack) > flushSize {
		return w.flush()
	}
	if first {
		w.timer.Reset(flushDelay)
	}
	return nil
}

// Waiting counts the records that are not yet written. A kill would lose them,
// so their tasks must not be reported as finished.
func (w *Writer) Waiting() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.waiting
}

// Flush writes the records that are waiting.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

func (w *Writer) flush() error {
	write := func(file *os.File, waiting *[]byte, size int64) {
		if w.err != nil || len(*waiting) == 0 {
			return
		}
		if _, err := file.WriteAt(*waiting, size-int64(len(*waiting))); err != nil {
			w.err = fmt.Errorf("%w; the same command will go on from here", err)
			return
		}
		*waiting = (*waiting)[:0]
	}
	write(w.pack, &w.unflushedPack, w.packSize)
	if write(w.journal, &w.unflushed, w.journalSize); w.err == nil {
		w.waiting = 0
	}
	return w.err
}

// Close flushes the run and releases the folder.
func (w *Writer) Close() error {
	defer w.unlock()
	w.timer.Stop()
	return errors.Join(w.Flush(), w.Run.Close())
}
