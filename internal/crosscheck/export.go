package crosscheck

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"sync"

	"proofmap/audit"
	"proofmap/backends/smt"
	"proofmap/cells"
	"proofmap/encoder"
	"proofmap/internal/atomicfile"
	"proofmap/internal/crosscheck/lemma"
	"proofmap/internal/crosscheck/plan"
	"proofmap/internal/offline"
	"proofmap/internal/workers"
	"proofmap/results"
	"proofmap/smtlib"
)

// IndexFile lists the files of an export. It is written last.
const IndexFile = "obligations.csv"

// An Export writes the questions that together confirm what a run has decided. The
// answer to each must be unsat. It is used once.
type Export struct {
	Subject *audit.Subject
	Format  smt.Format
	Style   offline.Style
	Dir     string // it must exist, and be empty

	planner plan.Planner
	mu      sync.Mutex
	rows    map[cells.ID][][]string
	shared  map[string]bool // the keys of the questions that are written
	trusts  map[string]bool
}

// Write returns the number of questions, and what they take on trust.
func (e *Export) Write(ctx context.Context, pool workers.Pool, ids iter.Seq[cells.ID]) (files int, trusts []string, err error) {
	s := e.Subject
	if s.Alteration != nil {
		return 0, nil, s.Alteration
	}
	e.rows, e.shared, e.trusts = map[cells.ID][][]string{}, map[string]bool{}, map[string]bool{}
	done := cells.Filter(ids, func(id cells.ID) bool { return s.Summary(id).Done })
	err = pool.Each(ctx, done, func(ctx context.Context, id cells.ID) error {
		record, claims, err := s.Claims(id)
		for i := 0; i < len(claims) && err == nil; i++ {
			err = claims[i].Explain(e.writeClaim(ctx, id, cmp.Or(claims[i].About, record.Verdict.String()), &claims[i]))
		}
		if err != nil {
			return fmt.Errorf("%s: cell %d: %w", s.Dir, id, err)
		}
		return nil
	})
	if err = cmp.Or(err, offline.WriteScript(e.Dir)); err != nil {
		return 0, nil, err
	}
	index := [][]string{{"file", "cell", "supports", "solver", "shows"}}
	for _, id := range slices.Sorted(maps.Keys(e.rows)) {
		index = append(index, e.rows[id]...)
	}
	return len(index) - 1, slices.Sorted(maps.Keys(e.trusts)), atomicfile.Write(e.Dir, IndexFile, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(index) })
}

// add marks a name in a set, and reports whether it is new.
func (e *Export) add(set map[string]bool, name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer func() { set[name] = true }()
	return !set[name]
}

// save writes a cell's next file. Write is given its title.
func (e *Export) save(id cells.ID, supports, kind, solver, shows string, write func(w io.Writer, title string) error) error {
	e.mu.Lock()
	name := e.Style.Name(fmt.Sprintf("cell-%0*d-%s-%06d.smt2", len(strconv.Itoa(e.Subject.Tasks-1)), id, kind, len(e.rows[id])))
	e.rows[id] = append(e.rows[id], []string{name, strconv.Itoa(int(id)), results.CSVText(supports), solver, results.CSVText(shows)})
	e.mu.Unlock()
	title := fmt.Sprintf("Cell %d (%s): %s. The run's verdict needs unsat here.\nclaim: %s", id, supports, shows, e.Subject.Problem.Claim())
	return e.Style.Save(e.Dir, name, func(w io.Writer) error { return write(w, title) })
}

func (e *Export) saveQuestion(id cells.ID, supports, kind, shows string, q smt.Question) error {
	return e.save(id, supports, kind, q.Dialect.String(), shows, func(w io.Writer, title string) error {
		_, err := q.Write(w, smt.File{Title: title, Licence: e.Style.Licence, Bare: e.Style.Benchmark})
		return err
	})
}

func (e *Export) writeClaim(ctx context.Context, id cells.ID, supports string, c *audit.Claim) error {
	if e.Format.Dialect != encoder.DReal && e.Format.Encoding != smt.Plain {
		// The planner follows only a certificate that is sound.
		if err := checkCertificate(ctx, e.Subject, c); err != nil {
			return err
		}
		err := eachBatch(ctx, &e.planner, e.Subject, c, func(b batch) error { return e.writeBatch(id, supports, b) })
		if _, unsuited := errors.AsType[plan.Unsuited](err); !unsuited {
			return err
		}
	}
	if c.Witness != nil {
		e.add(e.trusts, "the points")
		return nil
	}
	e.add(e.trusts, lastStepTrust(e.Format.Encoding))
	return questions(ctx, e.Subject, c, e.Format, func(q smt.Question) error { return e.saveQuestion(id, supports, "leaf", "a leaf", q) })
}

func (e *Export) writeBatch(id cells.ID, supports string, b batch) error {
	q, shows := b[0], b[0].About
	if q.Key != "" && !e.add(e.shared, q.Key) {
		return nil
	} else if len(b) > 1 {
		shows += fmt.Sprintf(", and %d more lemmas", len(b)-1)
	}
	kind := map[lemma.Topic]string{lemma.Sum: "lemmas", lemma.Step: "lemmas", lemma.Leaf: "leaf", lemma.Cover: "cover", lemma.Envelope: "envelope", lemma.ExpValue: "exp", lemma.ErfValue: "erf"}[q.Topic]
	solver := map[lemma.Logic]encoder.Dialect{lemma.Arithmetic: e.Format.Dialect, lemma.Polynomials: encoder.Z3, lemma.Exponentials: encoder.CVC5}[q.Logic].String()
	if q.Logic == lemma.NoLogic {
		if question, writable := envelopeQuestion(q.Piece); writable {
			return e.saveQuestion(id, supports, kind, shows, question)
		}
		e.add(e.trusts, fmt.Sprintf("the envelopes of %v, which no solver has", q.Piece.Curve()))
		return nil
	}
	return e.save(id, supports, kind, solver, shows, func(w io.Writer, title string) error {
		// A status would be the planner's word, which is what the solver is there to check.
		out := smtlib.NewPrinter(w)
		out.Header(smtlib.Header{Logic: string(q.Logic), Solver: solver, About: title, Licence: e.Style.Licence})
		if err := out.Flush(); err != nil {
			return err
		}
		_, err := w.Write(append(lemma.Script(b), "(exit)\n"...))
		return err
	})
}
