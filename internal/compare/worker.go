package compare

// The system counts CPU time and memory by process. So each run is made by a worker:
// this program again, making one entrant's runs one at a time. It also keeps a crash
// or an overrun from ending a race of days.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"proofmap/backends"
	"proofmap/backends/process"
	"proofmap/backends/smt"
	"proofmap/internal/memory"
	"proofmap/query"
	"proofmap/results"
)

// A request asks a worker for a run. It replies with a line when the case is read,
// and then with the result.
type request struct {
	Key
	Memory int64 // the worker's share, solver included
}

// Serve makes the job's runs as a worker, until its input ends.
func (j *Job) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	cases, err := j.cases()
	if err != nil {
		return err
	}
	for requests, replies := json.NewDecoder(in), json.NewEncoder(out); ; {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		memory.SetLimit(r.Memory)
		decide, err := cases.prepare(r.Case, j.backend(r.Entrant))
		if err != nil {
			return err
		}
		debug.FreeOSMemory()
		if err := replies.Encode("ready"); err != nil {
			return err
		} else if err := replies.Encode(measure(ctx, r.Key, cases.limit(r.Case), decide)); err != nil {
			return err
		}
	}
}

func measure(ctx context.Context, key Key, limit time.Duration, decide func(context.Context) query.Answer) Result {
	var meter process.Meter
	var tally smt.Tally
	process.ForgetPeak()
	before, start := process.Own(), time.Now()
	ctx, cancel := context.WithTimeout(tally.Attach(meter.Attach(ctx)), limit)
	defer cancel()
	answer := decide(ctx)
	wall := time.Since(start)
	own, solver := process.Own(), meter.Usage()
	result := Result{
		Key: key, Verdict: answer.Verdict, Reason: answer.Reason, Wall: wall.Seconds(),
		OwnCPU: (own.CPU - before.CPU).Seconds(), SolverCPU: solver.CPU.Seconds(), OwnMemory: own.Peak, SolverMemory: solver.Peak,
		Unsat: int(tally.Unsat.Load()), Foreseen: int(tally.Foreseen.Load()),
	}
	if answer.Verdict == query.Violated {
		result.Witness = results.Point(answer.Witness)
	} else if answer.Verdict == query.Unknown && wall >= limit {
		result.Reason = query.ReasonTimeout
	}
	result.Encoding, result.Delta = tally.Latest()
	return result
}

// alone is limited by its context, so that an assumption gets no time of its own.
func alone(backend backends.Backend) backends.Chain {
	return backends.Chain{Backends: []backends.Backend{backend}, Sampling: backends.SampleNone}
}

// A crew holds one entrant's idle workers.
type crew struct {
	command []string
	idle    chan *process.Session
}

// overrun is how long past its limit a worker is killed.
const overrun = time.Second

// run has a worker make a run. The error is ctx's, or says why the run never began.
func (c *crew) run(ctx context.Context, r request, limit time.Duration) (result Result, err error) {
	var worker *process.Session
	select {
	case worker = <-c.idle:
	default:
		if worker, err = process.Start(process.Command{Args: c.command}); err != nil {
			return result, err
		}
	}
	anyLine := func([]byte) bool { return true }
	line, err := json.Marshal(r)
	if err == nil {
		_, err = worker.Exchange(ctx, append(line, '\n'), anyLine)
	}
	if err != nil {
		worker.Close()
		return result, fmt.Errorf("%s didn't start: %w", r.Entrant, err)
	}
	limited, cancel := context.WithTimeout(ctx, limit+overrun)
	defer cancel()
	start := time.Now()
	if line, err = worker.Exchange(limited, nil, anyLine); err == nil {
		// A step that couldn't be stopped may still be running, and would count against the next run.
		if err = json.Unmarshal(line, &result); result.Reason == query.ReasonTimeout || result.Reason == query.ReasonMemory {
			worker.Close()
		} else {
			c.idle <- worker
		}
		return result, err
	}
	worker.Close()
	// Its account died with it. It had one core, so its time is an upper bound.
	wall := time.Since(start).Seconds()
	result = Result{Key: r.Key, Reason: "it crashed: " + err.Error(), Wall: wall, OwnCPU: wall}
	if limited.Err() != nil {
		result.Reason = query.ReasonTimeout
	}
	return result, ctx.Err()
}

func (c *crew) dismiss() {
	for len(c.idle) > 0 {
		(<-c.idle).Close()
	}
}
