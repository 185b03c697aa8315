// Package audit checks a whole run, taking nothing in it on trust but its inputs.
//
// [Open] rebuilds a run's tasks from the folder's own inputs (subject.go). Each
// record of the journal then comes down to claims: that a task has no violation,
// or that a point is one (claims.go). [Subject.Check] gives each claim to package
// certificate (check.go) and, if asked, to a second solver (solver.go), and holds
// the folder's tables against the journal (tables.go). [Subject.Against] compares
// the tasks with a reviewer's own (against.go), and [Subject.Export] writes the
// second solver's questions (question.go) to files (export.go).
package audit
