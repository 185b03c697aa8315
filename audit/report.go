package audit

import (
	"fmt"
	"strings"

	"proofmap/cells"
	"proofmap/results"
)

// Status is what a check makes of a cell.
type Status uint8

// The statuses. Of a cell's claims, the last in this order decides.
const (
	Valid       Status = iota // its verdict is confirmed
	NotRun                    // the run has no record of it
	Unknown                   // the run left it undecided; any sub-cells or bounds are confirmed
	SolversWord               // it has no certificate, and no solver has decided it again
	Unconfirmed               // the exact checker accepts it, but the second solver didn't finish
	Invalid
)

var statusWords = [...]string{"valid", "not run", "unknown", "solver's word", "unconfirmed", "invalid"}

// MarshalText writes the status's words.
func (s Status) MarshalText() ([]byte, error) { return []byte(statusWords[s]), nil }

// A Finding is a cell that isn't confirmed.
type Finding struct {
	Cell   cells.ID `json:"cell"`
	Status Status   `json:"status"`
	Reason string   `json:"reason"`
}

// Work counts what was confirmed, and by whom.
type Work struct {
	Certificates int `json:"certificates"`            // by the exact checker
	Points       int `json:"points"`                  // likewise: counterexamples and values reached
	Leaves       int `json:"solver_leaves,omitempty"` // proved again by the second solver
	Decided      int `json:"solver_decided,omitempty"`
}

// A Report is the outcome of a check.
type Report struct {
	Run   string    `json:"run"`
	Claim Statement `json:"claim"`
	Cells int       `json:"cells"`

	Valid       int `json:"valid"`
	Invalid     int `json:"invalid"`
	SolversWord int `json:"solvers_word"`
	Unconfirmed int `json:"unconfirmed"`
	Unknown     int `json:"unknown"`
	NotRun      int `json:"not_run"`
	NotChecked  int `json:"not_checked"` // outside the chosen cells

	Verdicts results.Counts `json:"valid_verdicts"`
	Work
	Solver string `json:"solver,omitempty"`

	Findings []Finding `json:"findings"`
	Faults   []string  `json:"faults"` // of the folder as a whole

	solver *Solver
}

func newReport(s *Subject, solver *Solver) *Report {
	r := &Report{
		Run: s.Dir, Claim: s.Statement, Cells: s.Tasks, NotChecked: s.Tasks,
		Findings: []Finding{}, Faults: []string{}, solver: solver,
	}
	if solver != nil {
		r.Solver = solver.title()
	}
	return r
}

func (r *Report) add(id cells.ID, summary results.Summary, f finding) {
	*[...]*int{&r.Valid, &r.NotRun, &r.Unknown, &r.SolversWord, &r.Unconfirmed, &r.Invalid}[f.status]++
	r.NotChecked--
	r.Work = Work{r.Certificates + f.Certificates, r.Points + f.Points, r.Leaves + f.Leaves, r.Decided + f.Decided}
	if f.status == Valid {
		r.Verdicts.Add(summary)
	} else if f.status >= SolversWord {
		r.Findings = append(r.Findings, Finding{id, f.status, f.reason})
	}
}

// Failure says why the run doesn't pass, or returns "" if every decided cell
// that was checked is confirmed and the folder has no fault.
func (r *Report) Failure() string {
	var causes []string
	if r.Invalid > 0 {
		causes = append(causes, count(r.Invalid, "cell is", "cells are")+" invalid")
	}
	if r.Unconfirmed > 0 {
		causes = append(causes, fmt.Sprintf("%s didn't finish %s; try a longer --timeout", r.solver.Name(), count(r.Unconfirmed, "cell", "cells")))
	}
	if r.SolversWord > 0 {
		cause := count(r.SolversWord, "cell rests", "cells rest") + " on a solver's word"
		if r.solver == nil {
			cause += "; --with z3, cvc5 or dreal decides such cells again"
		}
		causes = append(causes, cause)
	}
	if len(r.Faults) > 0 {
		causes = append(causes, "the folder has "+count(len(r.Faults), "fault", "faults"))
	}
	return strings.Join(causes, "; ")
}

// NotProved says why the checked cells aren't all proved or excluded, with one
// at least proved, or returns "".
func (r *Report) NotProved() string {
	if others := r.Cells - r.NotChecked - r.Verdicts.Proved - r.Verdicts.Excluded; others > 0 {
		return count(others, "cell is", "cells are") + " not proved"
	} else if r.Verdicts.Proved == 0 && r.Cells > 0 {
		return "no cell is proved: none that was checked meets the assumption"
	}
	return ""
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func (r *Report) String() string {
	tally := fmt.Sprintf("%d valid, %d invalid, %d on a solver's word, %d unknown, %d not run", r.Valid, r.Invalid, r.SolversWord, r.Unknown, r.NotRun)
	if r.Unconfirmed > 0 {
		tally += fmt.Sprintf(", %d unconfirmed by %s", r.Unconfirmed, r.solver.Name())
	}
	if r.NotChecked > 0 {
		tally += fmt.Sprintf(", %d not checked", r.NotChecked)
	}
	verdicts := fmt.Sprintf("%d proved, %d violated", r.Verdicts.Proved, r.Verdicts.Violated)
	if r.Verdicts.Excluded > 0 {
		verdicts += fmt.Sprintf(", %d excluded", r.Verdicts.Excluded)
	}
	text := r.Claim.String() + "\n" + section("cells", fmt.Sprintf("%d in all: %s", r.Cells, tally)) + section("valid", verdicts) +
		section("checker", fmt.Sprintf("confirmed %s and %s, without floating point",
			count(r.Certificates, "certificate", "certificates"), count(r.Points, "point", "points")))
	if r.solver != nil {
		text += section("solver", r.solver.account(r.Work)...)
	}
	lines := map[Status][]string{}
	for _, f := range r.Findings {
		lines[f.Status] = append(lines[f.Status], fmt.Sprintf("cell %d: %s", f.Cell, f.Reason))
	}
	return text + section("unchecked", lines[SolversWord]...) + section("unfinished", lines[Unconfirmed]...) +
		section("invalid", lines[Invalid]...) + section("fault", r.Faults...)
}
