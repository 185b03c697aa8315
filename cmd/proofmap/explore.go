package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"proofmap/coverage"
	"proofmap/coverage/explore"
	"proofmap/coverage/feed"
	"proofmap/results"
)

func init() { commands = append(commands, newExploreCommand) }

type exploreFlags struct {
	*feedFlags
	options  explore.Options
	seeds    string
	patch    []int
	baseline bool
}

func newExploreCommand() *cobra.Command {
	f := new(exploreFlags)
	cmd := &cobra.Command{
		Use:   "explore MODEL MODEL... --seeds DATA",
		Short: "Search for images or scenes on which models disagree",
		Long: `Follow the models' joint gradient from each seed until they disagree.

DATA is a .npz file, a folder of images, or a spec. With a spec the search moves
its variables, through its decoder, so that each finding is a scene. The models
are classifiers unless --tolerance is given.`,
		Args: cobra.MinimumNArgs(2),
		RunE: f.run,
	}
	f.feedFlags = addFeedFlags(cmd, "the models are regressors, and disagree when further apart than this")
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&f.seeds, "seeds", "", "the `DATA` to start from")
	flags.IntVar(&o.Limit, "limit", 0, "take only the first `N` seeds")
	flags.Var(&o.Constraint, "constraint", "how an image may change: light, occlusion or blackout")
	flags.IntVar(&o.Steps, "steps", 100, "the most images to try for each seed")
	flags.Float64Var(&o.Step, "step", 0, "the size of a step, as a share of a pixel's or a variable's range (default: by constraint)")
	flags.Float64Var(&o.Lambda1, "lambda1", 0, "the weight of the model that is pushed away (default: 4 for each other classifier, 1 for each other regressor)")
	flags.Float64Var(&o.Lambda2, "lambda2", 0.1, "the weight of the neurons that aren't covered yet")
	flags.Float64Var(&o.MaxLight, "max-light", 0.5, "light: the largest shift, as a share of the pixel range")
	flags.Float64Var(&o.MaxDark, "max-dark", 0.25, "blackout: the largest share of the seed's light to take away")
	flags.IntSliceVar(&f.patch, "patch", nil, "occlusion, blackout: the rectangle's `WIDTH,HEIGHT` (default: 36% and 20% of each side)")
	flags.BoolVar(&f.baseline, "baseline", false, "also count what random search finds in as many steps")
	_ = cmd.MarkFlagRequired("seeds")
	return cmd
}

func (f *exploreFlags) complete(cmd *cobra.Command) (err error) {
	o := &f.options
	o.Seed, o.Threshold = f.seed, f.threshold
	if len(f.patch) > 0 {
		o.Patch.X, o.Patch.Y = f.patch[0], f.patch[len(f.patch)-1]
	}
	o.Judge, err = f.check(cmd, f.seeds)
	switch {
	case err != nil:
		return err
	case cmd.Flags().Changed("limit") && o.Limit < 1:
		return errors.New("--limit must be at least 1")
	case len(f.patch) > 2 || len(f.patch) > 0 && min(o.Patch.X, o.Patch.Y) < 1:
		return errors.New("--patch takes a width and a height in pixels, as in --patch 10,8")
	case isSpecPath(f.seeds):
		if !cmd.Flags().Changed("scenes") {
			f.scenes = cmp.Or(o.Limit, f.scenes)
		}
		return refuseFlags(cmd, "applies to images; a scene moves within its spec", "constraint", "patch", "max-light", "max-dark")
	}
	return nil
}

func (f *exploreFlags) loadNetworks(paths []string) (networks []*coverage.Network, err error) {
	for _, path := range paths {
		network, _, err := f.loadNetwork(path)
		if err != nil {
			return nil, err
		}
		for i, earlier := range networks {
			if err := explore.Match(earlier, network); err != nil {
				return nil, fmt.Errorf("%s and %s don't match: %w", paths[i], path, err)
			}
		}
		networks = append(networks, network)
	}
	if networks[0].Output.Size() == 1 && !f.options.Judge.Regress {
		return nil, errors.New("models with one output are regressors; say how far apart they may be with --tolerance")
	}
	return networks, nil
}

// An exploreResult is what the explore command prints.
type exploreResult struct {
	Models     []string `json:"models"`
	Constraint string   `json:"constraint"`
	searchCount
	Seeds        int              `json:"seeds"`
	Already      int              `json:"already_disagree"`
	AlreadySeeds []int            `json:"already_disagree_seeds"`
	Coverage     []shareJSON      `json:"neuron_coverage"`
	Baseline     *searchCount     `json:"baseline,omitempty"`
	Out          string           `json:"out"`
	Findings     []explore.Record `json:"findings"`
}

type searchCount struct {
	Found   int     `json:"found"`
	Steps   int     `json:"steps"`
	Seconds float64 `json:"seconds"`
}

func (f *exploreFlags) run(cmd *cobra.Command, models []string) error {
	if err := f.complete(cmd); err != nil {
		return err
	}
	networks, err := f.loadNetworks(models)
	if err != nil {
		return err
	}
	seeds, err := f.open(f.seeds, explore.Input(networks), suiteStream)
	if err != nil {
		return err
	}
	defer seeds.Close()
	search, err := explore.New(networks, seeds, f.options)
	if err != nil {
		return err
	}
	recorder := &explore.Recorder{Models: models, Seeds: seeds, Judge: f.options.Judge, Records: []explore.Record{}}
	if recorder.Dir, err = results.EmptyDir(f.out, "explore"); err != nil {
		return err
	}
	summary, count, err := runSearch(cmd, "explore", search, recorder.Add)
	// What was found before an error or an interruption is still listed.
	if err := cmp.Or(err, recorder.Finish()); err != nil {
		return err
	}
	result := &exploreResult{
		Models: models, Constraint: f.options.Constraint.String(), searchCount: count, Seeds: summary.Seeds,
		Already: len(summary.Already), AlreadySeeds: append([]int{}, summary.Already...), Out: recorder.Dir, Findings: recorder.Records,
	}
	if _, scenes := seeds.(*feed.Scenes); scenes {
		result.Constraint = "scene"
	}
	for _, share := range summary.Coverage {
		result.Coverage = append(result.Coverage, newShareJSON(share))
	}
	if f.baseline {
		if result.Baseline, err = f.searchAtRandom(cmd, networks); err != nil {
			return err
		}
	}
	if *f.json {
		return printJSON(cmd, result)
	}
	result.print(cmd.OutOrStdout(), recorder)
	return nil
}

func runSearch(cmd *cobra.Command, label string, search *explore.Search, found func(*explore.Finding) error) (explore.Summary, searchCount, error) {
	bar, start := newProgress(label), time.Now()
	defer bar.finish()
	summary, err := search.Run(cmd.Context(), bar.update, found)
	return summary, searchCount{summary.Found, summary.Steps, time.Since(start).Seconds()}, err
}

func (f *exploreFlags) searchAtRandom(cmd *cobra.Command, networks []*coverage.Network) (*searchCount, error) {
	seeds, err := f.open(f.seeds, explore.Input(networks), suiteStream)
	if err != nil {
		return nil, err
	}
	defer seeds.Close()
	options := f.options
	options.Random = true
	search, err := explore.New(networks, seeds, options)
	if err != nil {
		return nil, err
	}
	_, count, err := runSearch(cmd, "random search", search, func(*explore.Finding) error { return nil })
	return &count, err
}

// shownFindings is how many findings the text lists.
const shownFindings = 5

func (r *exploreResult) print(w io.Writer, recorder *explore.Recorder) {
	fmt.Fprintf(w, "%d seeds, on %d of which the models already disagree\n", r.Seeds, r.Already)
	fmt.Fprintf(w, "%s: found %d new disagreements in %d steps\n", r.Constraint, r.Found, r.Steps)
	if r.Baseline != nil {
		fmt.Fprintf(w, "random search: found %d in %d steps\n", r.Baseline.Found, r.Baseline.Steps)
	}
	for _, finding := range r.Findings[:min(shownFindings, len(r.Findings))] {
		fmt.Fprintf(w, "  seed %d, %s: %s\n", finding.Seed, finding.Change, recorder.Brief(finding.Answers))
	}
	if more := len(r.Findings) - shownFindings; more > 0 {
		fmt.Fprintf(w, "  and %d more\n", more)
	}
	for k, share := range r.Coverage {
		fmt.Fprintf(w, "neuron coverage of %s: %v\n", r.Models[k], share.Share)
	}
	fmt.Fprintln(w, "wrote", r.Out)
}
