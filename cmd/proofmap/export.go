package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"proofmap/backends/smt"
	"proofmap/backends/vnntool"
	"proofmap/cells"
	"proofmap/concepts"
	"proofmap/inputs"
	"proofmap/internal/shell"
	"proofmap/offline"
	"proofmap/query"
	"proofmap/results"
	"proofmap/runner"
	"proofmap/spec"
)

func init() { commands = append(commands, newExportCommand) }

type exportFlags struct {
	dialect, out string
	format       smt.Format
	tasks        bool
	overrides    *[]string
	selection    *cells.Selection
	normalize    *normalizeFlag
	timeout      *timeoutFlag
	jobs         *jobsFlag
}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export SPEC | MODEL QUERY.vnnlib | RUN",
		Short: "Write .smt2 or VNN-LIB files for other solvers",
		Long: `Write a self-contained file for each cell of a spec, or for each input box of a
query, with a manifest. Where an assisted encoding must split a cell, each piece
has a file. Save a solver's reply to NAME.smt2 as NAME.out, and import makes the map.

For a run, write the obligations behind its proofs: each file should be unsat.`,
		Example: `  proofmap export spec.yaml --dialect z3 --cells 130,250 --out smt
  proofmap export spec.yaml --dialect vnnlib --out vnn
  proofmap export acas.onnx prop_3.vnnlib --dialect cvc5 --out smt`,
		Args: cobra.RangeArgs(1, 2),
	}
	f := &exportFlags{
		overrides: addSetFlag(cmd), selection: addCellsFlag(cmd), normalize: addNormalizeFlag(cmd),
		timeout: addTimeoutFlag(cmd), jobs: addJobsFlag(cmd),
	}
	cmd.Flags().StringVar(&f.dialect, "dialect", "z3", "the files' `DIALECT`: dreal, z3, cvc5 or vnnlib")
	cmd.Flags().Var(&f.format.Encoding, "encoding", "how .smt2 files are written: plain, assisted or auto")
	cmd.Flags().StringVar(&f.out, "out", "", "write to the new or empty folder `DIR` (default: a new folder under runs/)")
	cmd.Flags().BoolVar(&f.tasks, "tasks", false, "for a run: write its tasks, not the obligations of its proofs")
	cmd.Flags().Lookup("timeout").Usage = "the time limit to list in instances.csv"
	asJSON := addJSONFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		info, err := os.Stat(args[0])
		isRun := err == nil && info.IsDir() && len(args) == 1
		if err := cmp.Or(f.readDialect(), checkProblemFlags(len(args) == 1 && !isRun, len(args) == 2, *f.overrides, f.normalize)); err != nil {
			return err
		}
		if isRun && !f.tasks && f.dialect != vnntool.Dialect {
			return exportRun(cmd, args[0], f.out, f.format, f.selection, f.jobs.cores(), *asJSON)
		}
		bar := newProgress("export")
		export := &offline.Export{Dir: f.out, Pool: runner.Pool{Cores: f.jobs.cores(), Progress: bar.update}}
		manifest, err := f.export(cmd.Context(), export, args, isRun)
		if bar.finish(); err != nil {
			return err
		}
		summary := exportSummary{export.Dir, manifest.Dialect, cells.Count(export.Cells), len(manifest.Files)}
		if *asJSON {
			return printJSON(cmd, summary)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d %s files for %d cells in %s\nsave the reply to each NAME%s as NAME.out, then run: proofmap import %s\n",
			summary.Files, summary.Dialect, summary.Cells, summary.Dir, filepath.Ext(manifest.Files[0].Name), shell.Join(summary.Dir))
		return err
	}
	return cmd
}

type exportSummary struct {
	Dir     string `json:"dir"`
	Dialect string `json:"dialect"`
	Cells   int    `json:"cells"`
	Files   int    `json:"files"`
}

func (f *exportFlags) readDialect() error {
	if f.dialect = strings.ToLower(f.dialect); f.dialect != vnntool.Dialect {
		if err := f.format.Dialect.Set(f.dialect); err != nil {
			return fmt.Errorf("%w, %s", err, vnntool.Dialect)
		}
	} else if f.format.Encoding != smt.Auto {
		return errors.New("--encoding applies only to .smt2 files")
	}
	return nil
}

func (f *exportFlags) export(ctx context.Context, e *offline.Export, args []string, isRun bool) (*offline.Manifest, error) {
	tasks, err := f.load(e, args, isRun)
	if err != nil {
		return nil, err
	}
	if tasks.Len() == 0 {
		return nil, errors.New("no input meets the query's bounds, so it is unsat and there is nothing to export")
	}
	if e.Cells, err = f.selection.Of(tasks.Len()); err != nil {
		return nil, err
	}
	if e.Claim = describeClaim(e.Problem, tasks); f.dialect == vnntool.Dialect {
		return e.VNNLIB(ctx, tasks, f.timeout.Duration)
	}
	return e.SMT(ctx, tasks, f.format)
}

// checkProblemFlags refuses flags that the arguments would leave without effect.
func checkProblemFlags(isSpec, isQuery bool, overrides []string, normalize *normalizeFlag) error {
	switch {
	case len(overrides) > 0 && !isSpec:
		return errors.New("--set applies only to a spec")
	case normalize.choice != nil && !isQuery:
		return errors.New("--normalize applies only to the model of a VNN-LIB query; a spec has its own normalize key")
	}
	return nil
}

// load reads the tasks that the arguments name, and describes them in e.
func (f *exportFlags) load(e *offline.Export, args []string, isRun bool) (query.Problem, error) {
	switch {
	case isRun:
		run, err := results.Open(args[0])
		if err != nil {
			return nil, err
		}
		defer run.Close()
		if e.Inputs, err = run.Files(); err != nil {
			return nil, err
		}
		e.Problem = run.Problem
		return rebuildTasks(e.Problem, e.Inputs)
	case len(args) == 2:
		problem, files, err := loadQuery(args[0], args[1], f.normalize.choice)
		if err != nil {
			return nil, err
		}
		e.Inputs = files
		e.Problem = results.Problem{Kind: results.Solve, Entries: []string{filepath.Base(args[0]), filepath.Base(args[1])}, Tasks: problem.Len()}
		if f.normalize.choice != nil {
			e.Problem.Options = map[string]string{results.NormalizeOption: f.normalize.String()}
		}
		return problem, nil
	}
	job, err := loadMapJob(results.Verify, args[0], *f.overrides, f.selection)
	if err != nil {
		return nil, err
	}
	e.Problem, e.Inputs = job.problem, job.files.Files()
	return job.spec, nil
}

// rebuildTasks makes a problem's tasks again from its stored inputs.
func rebuildTasks(problem results.Problem, files []inputs.File) (tasks query.Problem, err error) {
	switch set := inputs.Stored(files); problem.Kind {
	case results.Verify:
		var s *spec.Spec
		if s, err = spec.Load(set, problem.Entries[0], problem.Overrides); err == nil && s.Query == nil {
			err = fmt.Errorf("%s has nothing to prove", problem.Entries[0])
		}
		tasks = s
	case results.Solve:
		tasks, err = problem.Query(set)
	case results.Concepts:
		tasks, err = concepts.Rebuild(set, problem)
	default:
		err = fmt.Errorf("a %s run has no tasks to hand to another solver", problem.Kind)
	}
	if err == nil && tasks.Len() != problem.Tasks {
		err = fmt.Errorf("its manifest counts %d cells, but its inputs give %d", problem.Tasks, tasks.Len())
	}
	return tasks, err
}

// describeClaim says, for a file's header, what the property is.
func describeClaim(problem results.Problem, tasks query.Problem) string {
	lines := []string{strings.Join(problem.Entries, ", ")}
	for _, override := range problem.Overrides {
		lines[0] += " --set " + override
	}
	if s, ok := tasks.(*spec.Spec); ok {
		names := make([]string, len(s.Grid.Axes))
		for i, axis := range s.Grid.Axes {
			names[i] = axis.Name
		}
		lines = append(lines, "inputs, in order: "+strings.Join(names, ", "), "assume: "+cmp.Or(s.Assumption, "nothing"), "prove: "+s.Property)
	} else if problem.Kind == results.Solve {
		lines = append(lines, "prove: no input meets all of the query's assertions")
	}
	return strings.Join(lines, "\n")
}
