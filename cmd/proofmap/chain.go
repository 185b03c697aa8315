package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"proofmap/backends"
)

// chainFlags choose the back ends of a run, and their limits.
type chainFlags struct {
	names     []string
	sampling  backends.Sampling
	seed      uint64
	timeout   *timeoutFlag
	jobs      *jobsFlag
	catalogue backendCatalogue
	flags     *pflag.FlagSet
}

func addChainFlags(cmd *cobra.Command, defaults ...string) *chainFlags {
	f := &chainFlags{timeout: addTimeoutFlag(cmd), jobs: addJobsFlag(cmd), catalogue: addBackendFlags(cmd.Flags()), flags: cmd.Flags()}
	cmd.Flags().StringSliceVar(&f.names, "backend", defaults, "back ends to try in turn, among "+strings.Join(f.catalogue.names(), ", "))
	cmd.Flags().Var(&f.sampling, "sample", "how to look for counterexamples first: gradient, centre or none")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "seed of the sampling")
	return f
}

// open returns the chain, and the cores that it shares with its workers.
func (f *chainFlags) open() (*backends.Chain, backends.Cores, error) {
	if defined := definedSolvers(f.flags); len(defined) > 0 && !f.flags.Changed("backend") {
		f.names = defined
	}
	if len(f.names) == 0 {
		return nil, nil, errors.New("--backend names no back end")
	}
	chain, cores := &backends.Chain{Sampling: f.sampling, Timeout: f.timeout.Duration, Seed: f.seed}, f.jobs.cores()
	for _, name := range f.names {
		backend, err := f.catalogue.open(strings.TrimSpace(name), cores)
		if err != nil {
			return nil, nil, err
		}
		chain.Backends = append(chain.Backends, backend)
	}
	return chain, cores, nil
}
