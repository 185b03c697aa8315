package audit

import (
	"fmt"

	"proofmap/concepts"
	"proofmap/inputs"
	"proofmap/query"
	"proofmap/results"
	"proofmap/spec"
)

// A Subject is a run, with the problem that its inputs give.
type Subject struct {
	*results.Run
	Statement Statement

	problem query.Problem
	layout  results.Layout
	spec    *spec.Spec      // of a map
	survey  *results.Survey // of a Bound run
	found   results.Manifest
}

// An Altered error says that a folder no longer holds the problem that was run.
type Altered struct{ error }

// Open reads a run folder, and rebuilds its tasks from its inputs as they now are.
func Open(dir string) (*Subject, error) {
	run, err := results.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &Subject{Run: run}
	if err := s.rebuild(); err != nil {
		run.Close()
		return nil, err
	}
	return s, nil
}

func (s *Subject) rebuild() error {
	files, err := s.StoredFiles()
	if err != nil {
		return err
	}
	s.found = results.NewManifest(s.Problem, files)
	s.Statement = Statement{Kind: s.Kind, Overrides: s.Overrides, Options: s.Options, Inputs: s.found.Inputs}
	switch set := inputs.Stored(files); s.Kind {
	case results.Verify, results.Bound:
		err = s.rebuildMap(set)
	case results.Solve:
		err = s.rebuildQuery(set)
	case results.Concepts:
		err = s.rebuildConcepts(set)
	default:
		return fmt.Errorf("%s: this proofmap can't check a run of the kind %q", s.Dir, s.Kind)
	}
	switch {
	case err != nil && s.alteration() != "":
		return Altered{fmt.Errorf("%s, and now: %w", s.alteration(), err)}
	case err != nil:
		return fmt.Errorf("%s: %w", s.Path(results.InputsDir), err)
	case s.problem.Len() != s.Tasks:
		return Altered{fmt.Errorf("%s counts %d cells, but its inputs give %d", s.Path(results.ManifestFile), s.Tasks, s.problem.Len())}
	}
	return nil
}

// alteration says how the folder differs from the problem that it names, or
// returns "". The verdicts don't rest on this: they are checked against the
// inputs as found.
func (s *Subject) alteration() string {
	if difference := s.Difference(&s.found); difference != "" {
		return fmt.Sprintf("%s was changed after the run (%s)", s.Path(results.InputsDir), difference)
	} else if s.found.Hash != s.Hash {
		return s.Path(results.ManifestFile) + " was changed after the run (it doesn't match its problem hash)"
	}
	return ""
}

func (s *Subject) rebuildMap(files *inputs.Set) (err error) {
	if s.spec, err = spec.Load(files, s.Entries[0], s.Overrides); err != nil {
		return err
	}
	s.problem, s.layout = s.spec, results.GridLayout(s.spec.Grid)
	s.Statement.describeSpec(s.spec)
	if s.Kind == results.Bound {
		s.Statement.Property = "the recorded bounds of " + s.Options[results.NamesOption] + " hold in each cell"
		s.survey, err = results.NewSurvey(s.spec, s.Options)
		return err
	} else if s.spec.Query == nil {
		return fmt.Errorf("%s has nothing to prove", s.Entries[0])
	}
	s.Statement.Property = s.spec.Property
	return nil
}

func (s *Subject) rebuildQuery(files *inputs.Set) error {
	problem, err := s.Query(files)
	if err != nil {
		return err
	}
	s.problem, s.layout = problem, results.QueryLayout(problem)
	s.Statement.Property = fmt.Sprintf("%s never meets the assertions of %s", s.Entries[0], s.Entries[1])
	return nil
}

func (s *Subject) rebuildConcepts(files *inputs.Set) error {
	problem, err := concepts.Rebuild(files, s.Problem)
	if err != nil {
		return err
	}
	s.problem, s.layout = problem, results.TaskLayout(problem)
	s.Statement.Property = fmt.Sprintf("each expression of %s holds throughout its class's region", s.Entries[0])
	return nil
}
