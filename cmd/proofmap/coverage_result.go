package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"proofmap/coverage"
	"proofmap/results"
)

// A coverageResult is what the coverage command prints.
type coverageResult struct {
	Model    string               `json:"model"`
	Neurons  int                  `json:"neurons"`
	Images   int                  `json:"images"`
	Coverage map[string]shareJSON `json:"coverage,omitempty"`
	Layers   []layerCoverage      `json:"layers,omitempty"`
	Grown    *grownSuite          `json:"grown,omitempty"`
	Profile  string               `json:"saved_profile,omitempty"`
	Out      string               `json:"out,omitempty"`

	metrics []coverage.Metric
}

type shareJSON struct {
	coverage.Share
	Fraction float64 `json:"share"`
}

func newShareJSON(s coverage.Share) shareJSON { return shareJSON{s, s.Fraction()} }

type layerCoverage struct {
	Name     string               `json:"name"`
	Neurons  int                  `json:"neurons"`
	Coverage map[string]shareJSON `json:"coverage"`
}

type grownSuite struct {
	Metric       string    `json:"metric"`
	SeedsTried   int       `json:"seeds_tried"`
	Coverage     shareJSON `json:"coverage"`
	RandomImages int       `json:"random_images"`
	Random       shareJSON `json:"random"`
	Strays       *int      `json:"strays"` // null if the labels weren't judged
	title        string
}

func (r *coverageResult) fill(n *coverage.Network, trackers []*coverage.Tracker, images int) {
	r.Images, r.Coverage = images, map[string]shareJSON{}
	for _, layer := range n.Layers {
		r.Layers = append(r.Layers, layerCoverage{layer.Name, layer.Neurons, map[string]shareJSON{}})
	}
	for _, t := range trackers {
		kind := t.Metric.Kind.String()
		r.metrics, r.Coverage[kind] = append(r.metrics, t.Metric), newShareJSON(t.Total())
		for i, layer := range r.Layers {
			layer.Coverage[kind] = newShareJSON(t.Layer(i))
		}
	}
}

func (r *coverageResult) fillGrown(suite *coverage.Suite, m coverage.Metric, judge coverage.Judge) {
	r.Images = len(suite.Tests)
	r.Grown = &grownSuite{
		Metric: m.Kind.String(), title: m.Title(), SeedsTried: suite.Tried, Coverage: r.Coverage[m.Kind.String()],
		RandomImages: len(suite.Random), Random: newShareJSON(suite.Random[len(suite.Random)-1]),
	}
	if strays, judged := suite.Strays(judge); judged {
		r.Grown.Strays = new(len(strays))
	}
}

func (r *coverageResult) layersAndTotal() []layerCoverage {
	return append(slices.Clone(r.Layers), layerCoverage{"total", r.Neurons, r.Coverage})
}

func (r *coverageResult) rows() [][]string {
	rows := [][]string{{"layer", "neurons", "metric", "covered", "total"}}
	for _, layer := range r.layersAndTotal() {
		for _, m := range r.metrics {
			share := layer.Coverage[m.Kind.String()]
			rows = append(rows, []string{
				results.CSVText(layer.Name), strconv.Itoa(layer.Neurons), m.Title(), strconv.Itoa(share.Covered), strconv.Itoa(share.Total),
			})
		}
	}
	return rows
}

func (r *coverageResult) print(w io.Writer) error {
	if r.Profile != "" {
		fmt.Fprintf(w, "saved the profile of %d neurons to %s\n", r.Neurons, r.Profile)
	}
	if r.metrics == nil {
		return nil
	}
	fmt.Fprintf(w, "%s: %d neurons, %d images\n\n", r.Model, r.Neurons, r.Images)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "layer\tneurons")
	for _, m := range r.metrics {
		fmt.Fprint(table, "\t", m.Title())
	}
	for _, layer := range r.layersAndTotal() {
		quoted := strconv.Quote(layer.Name) // a model's names may hold control characters
		fmt.Fprintf(table, "\n%s\t%7d", quoted[1:len(quoted)-1], layer.Neurons)
		for _, m := range r.metrics {
			fmt.Fprintf(table, "\t%*v", len(m.Title()), layer.Coverage[m.Kind.String()].Share)
		}
	}
	fmt.Fprint(table, "\n\n")
	if err := table.Flush(); err != nil {
		return err
	}
	if r.Coverage[coverage.AlphaBin.String()].Total == r.Neurons {
		fmt.Fprintln(w, "This alpha gives each neuron one bin, which almost any image hits; raise --alpha, or use --per-element.")
	}
	if r.Grown != nil {
		r.Grown.print(w, r.Images)
	}
	_, err := fmt.Fprintln(w, "wrote", r.Out)
	return err
}

func (g *grownSuite) print(w io.Writer, images int) {
	fmt.Fprintf(w, "%s coverage of %d grown images: %v (%d of %d), from %d seeds\n",
		g.title, images, g.Coverage.Share, g.Coverage.Covered, g.Coverage.Total, g.SeedsTried)
	fmt.Fprintf(w, "%s coverage of %d random seeds: %v (%d of %d)\n", g.title, g.RandomImages, g.Random.Share, g.Random.Covered, g.Random.Total)
	if g.Strays != nil {
		fmt.Fprintf(w, "the model strays from the label on %d of them\n", *g.Strays)
	} else {
		fmt.Fprintln(w, "answers were not judged: that needs classes as labels or, for a regressor, --tolerance")
	}
}
