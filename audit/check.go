package audit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/query"
	"proofmap/results"
	"proofmap/runner"
)

// Options say how to check a run.
type Options struct {
	Pool   runner.Pool
	Cells  iter.Seq[cells.ID]
	Solver *Solver // nil to use the exact checker alone
}

// A finding is the outcome of checking one cell.
type finding struct {
	status Status
	reason string // why it is Invalid, or rests on what
	Work
}

// Check confirms the chosen cells, and the folder's tables. A claim that fails is
// a finding of the report, and not an error.
func (s *Subject) Check(ctx context.Context, o Options) (*Report, error) {
	report := newReport(s, o.Solver)
	var mutex sync.Mutex
	done := func(id cells.ID) bool { return s.Summary(id).Done }
	for id := range o.Cells {
		if !done(id) {
			report.add(id, s.Summary(id), finding{status: NotRun})
		}
	}
	err := o.Pool.Each(ctx, cells.Filter(o.Cells, done), func(ctx context.Context, id cells.ID) error {
		f := s.checkCell(ctx, o, id)
		mutex.Lock()
		defer mutex.Unlock()
		report.add(id, s.Summary(id), f)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.Cell, b.Cell) })
	if alteration := s.alteration(); alteration != "" {
		report.Faults = append(report.Faults, alteration)
	}
	for _, err := range s.checkTables() {
		report.Faults = append(report.Faults, err.Error())
	}
	return report, nil
}

func (s *Subject) checkCell(ctx context.Context, o Options, id cells.ID) (f finding) {
	record, claims, err := s.read(id)
	if err != nil {
		return finding{status: Invalid, reason: err.Error()}
	}
	if record.Verdict == query.Unknown {
		f.status = Unknown
	}
	for i := range claims {
		status, err := s.checkClaim(ctx, o, &claims[i], &f.Work)
		if status > f.status {
			f.status, f.reason = status, claims[i].explain(err).Error()
		}
		if status == Invalid {
			break
		}
	}
	return f
}

func (s *Subject) read(id cells.ID) (results.Record, []claim, error) {
	record, err := s.Record(id)
	if err != nil {
		return record, nil, err
	}
	claims, err := s.claims(&record)
	return record, claims, err
}

// checkClaim returns Valid, or another status with its reason.
func (s *Subject) checkClaim(ctx context.Context, o Options, c *claim, work *Work) (Status, error) {
	switch {
	case c.witness != nil:
		if err := certificate.CheckWitness(c.task, c.witness); err != nil {
			return Invalid, err
		}
		work.Points++
		return Valid, nil
	case c.proof == nil && o.Solver == nil:
		return SolversWord, errors.New("it rests on the word of " + c.solver)
	case c.proof == nil:
		return o.Solver.decideAgain(ctx, c, work)
	}
	encoded, err := s.ReadProof(c.proof)
	if err == nil {
		err = certificate.Checker{Spare: o.Pool.Cores}.Check(ctx, c.task, encoded)
	}
	if err != nil {
		return Invalid, err
	}
	if work.Certificates++; o.Solver != nil {
		return o.Solver.proveLeaves(ctx, c.task, encoded, o.Pool.Cores, work)
	}
	return Valid, nil
}
