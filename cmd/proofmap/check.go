package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"proofmap/audit"
	"proofmap/backends/smt"
	"proofmap/runner"
)

func init() { commands = append(commands, newCheckCommand) }

// heapBallast is memory that is never touched. The checker makes short-lived
// forms on a small heap, and would spend a quarter of its time collecting them.
const heapBallast = 32 << 20

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check RUN",
		Short: "Validate a run's certificates and counterexamples",
		Long: `Rebuild the run's tasks from its own inputs, and check each proof and
counterexample without floating point.

The exit status is 1 unless every decided cell is confirmed and the run's tables
agree with its journal.`,
		Example: `  proofmap check runs/lane
  proofmap check runs/lane --against spec.yaml --set epsilon=0.25 --require-proved
  proofmap check runs/lane --with z3 --cells 130,250`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	with := flags.String("with", "", "have a second `SOLVER` (z3, cvc5, dreal) prove each leaf, and decide the cells that have no certificate")
	against := flags.StringArray("against", nil, "exit with 1 unless the run's claim is that of `SPEC`, or it was made from this model or query (repeatable)")
	required := flags.Bool("require-proved", false, "exit with 1 unless every cell that is checked is proved or excluded")
	overrides, selection, asJSON := addSetFlag(cmd), addCellsFlag(cmd), addJSONFlag(cmd)
	jobs, timeout, catalogue := addJobsFlag(cmd), addTimeoutFlag(cmd), addBackendFlags(flags)
	flags.Lookup("set").Usage = "override a number or a field of the spec of --against, as `NAME=VALUE` (repeatable)"
	flags.Lookup("timeout").Usage = "time limit of the second solver, for each leaf or cell"

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(*overrides) > 0 && len(*against) == 0 {
			return errors.New("--set changes the spec of --against; the run is always checked as it was made")
		}
		bar := newProgress("check")
		options := audit.Options{Pool: runner.Pool{Cores: jobs.cores(), Progress: bar.update}}
		if flags.Changed("with") {
			options.Solver = &audit.Solver{Timeout: timeout.Duration}
			if options.Solver.Backend, err = openSecondSolver(catalogue, *with); err != nil {
				return err
			}
		}
		subject, err := openSubject(args[0])
		if err != nil {
			return err
		}
		defer subject.Close()
		if options.Cells, err = selection.Of(subject.Tasks); err != nil {
			return err
		}
		for _, path := range *against {
			if difference, err := subject.Against(path, *overrides); err != nil {
				return err
			} else if difference != "" {
				return checkFailure(difference)
			}
		}

		defer runtime.KeepAlive(make([]byte, heapBallast))
		report, err := subject.Check(cmd.Context(), options)
		bar.finish()
		if err != nil {
			return err
		}
		return finishCheck(cmd, report, *required, *asJSON)
	}
	return cmd
}

func openSecondSolver(catalogue backendCatalogue, name string) (*smt.Backend, error) {
	backend, err := catalogue.open(name, nil)
	if err != nil {
		return nil, err
	}
	solver, ok := backend.(*smt.Backend)
	if !ok {
		return nil, fmt.Errorf("--with takes an SMT solver, such as z3, cvc5 or dreal, and %s isn't one", name)
	}
	return solver, nil
}

// openSubject counts a folder that was altered past reading as a failed check.
func openSubject(dir string) (*audit.Subject, error) {
	subject, err := audit.Open(dir)
	if altered, ok := errors.AsType[audit.Altered](err); ok {
		return nil, checkFailure(altered.Error())
	}
	return subject, err
}

func finishCheck(cmd *cobra.Command, report *audit.Report, required, asJSON bool) (err error) {
	failure := report.Failure()
	if required {
		failure = cmp.Or(failure, report.NotProved())
	}
	if asJSON {
		err = printJSON(cmd, struct {
			Passed  bool   `json:"passed"`
			Failure string `json:"failure,omitempty"`
			*audit.Report
		}{failure == "", failure, report})
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), report)
	}
	if err == nil && failure != "" {
		return checkFailure(failure)
	}
	return err
}
