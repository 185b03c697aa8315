package compare

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"proofmap/query"
)

// A column has a heading, and a text for each standing. The blank ones are "".
type column struct {
	heading  string
	text     func(*Standing) string
	numeric  bool
	optional bool // it is left out if it has only blanks and zeros
	ofBest   bool // the virtual best has it too
}

func (r *Race) columns() []column {
	count := func(heading string, field func(*Standing) int) column {
		return column{heading: heading, numeric: true, text: func(s *Standing) string { return strconv.Itoa(field(s)) }}
	}
	figure := func(heading string, text func(*Standing) string) column {
		return column{heading: heading, numeric: true, text: text}
	}
	optional := func(c column) column { c.optional = true; return c }
	ofBest := func(c column) column { c.ofBest = true; return c }
	return []column{
		ofBest(column{heading: "back end", text: func(s *Standing) string { return s.Backend }}),
		ofBest(count(r.word(query.Proved), func(s *Standing) int { return s.Proved })),
		ofBest(count(r.word(query.Violated), func(s *Standing) int { return s.Violated })),
		optional(ofBest(count("excluded", func(s *Standing) int { return s.Excluded }))),
		ofBest(count("unknown", func(s *Standing) int { return s.Unknown })),
		count("timeout", func(s *Standing) int { return s.Timeouts }),
		optional(count("wrong", func(s *Standing) int { return s.Wrong })),
		count("fastest", func(s *Standing) int { return s.Fastest }),
		count("unique", func(s *Standing) int { return s.Unique }),
		ofBest(figure("PAR-2", func(s *Standing) string { return duration(s.PAR2) })),
		optional(figure("spread", spread)),
		figure("wall", func(s *Standing) string { return duration(s.Seconds) }),
		figure("our CPU", func(s *Standing) string { return duration(s.OwnCPU) }),
		optional(figure("solver CPU", func(s *Standing) string { return duration(s.SolverCPU) })),
		optional(figure("memory", megabytes)),
		optional(column{heading: "encoding", text: func(s *Standing) string { return s.Encoding }}),
		optional(column{heading: "δ", text: func(s *Standing) string { return s.Deltas }}),
		{heading: "version", text: func(s *Standing) string { return s.Version }},
	}
}

// A table is the standings as text, with the virtual best last, and the notes
// without which they could mislead.
type table struct {
	rows    [][]string // the headings first
	numeric []bool
	notes   []string
}

const blank = "-"

func (r *Race) table(summary Summary) table {
	t := table{rows: make([][]string, len(summary.Standings)+2), notes: r.notes(summary)}
	for _, c := range r.columns() {
		texts := []string{c.heading}
		for i := range summary.Standings {
			texts = append(texts, c.text(&summary.Standings[i]))
		}
		if c.optional && !slices.ContainsFunc(texts[1:], func(text string) bool { return text != "" && text != "0" }) {
			continue
		} else if texts = append(texts, ""); c.ofBest {
			texts[len(texts)-1] = c.text(&summary.VirtualBest)
		}
		for i, text := range texts {
			t.rows[i] = append(t.rows[i], cmp.Or(strings.Join(strings.Fields(text), " "), blank))
		}
		t.numeric = append(t.numeric, c.numeric)
	}
	return t
}

func (r *Race) notes(summary Summary) []string {
	limit := "its time limit"
	if r.Instances == nil {
		limit = "the limit of " + r.Limit.String()
	}
	notes := []string{fmt.Sprintf("%ss: %d of %d. PAR-2 is the mean wall time, with twice %s for one that isn't solved.", r.Noun(), summary.Cases, r.Count, limit)}
	if summary.Incomplete > 0 {
		notes = append(notes, fmt.Sprintf("%d more are left out, since not every back end has run them.", summary.Incomplete))
	}
	if slices.ContainsFunc(summary.Standings, func(s Standing) bool { return len(s.Repeats) > 1 }) {
		notes = append(notes, fmt.Sprintf("PAR-2 is over all repeats, and its spread is that of whole repeats. Elsewhere each %s counts by its median run.", r.Noun()))
	}
	for _, s := range summary.Standings {
		switch {
		case 2*s.Foreseen > s.Unsat:
			notes = append(notes, fmt.Sprintf("proofmap's bounds did most of the work for %s: they alone refute %d of the %d questions that it found unsat. Only the plain encoding measures the solver.", s.Backend, s.Foreseen, s.Unsat))
		case slices.Contains(s.encodings, "assisted") && s.Unsat == 0:
			notes = append(notes, s.Backend+" was given proofmap's neuron ranges.")
		case slices.Contains(s.encodings, "assisted"):
			notes = append(notes, fmt.Sprintf("%s was given proofmap's neuron ranges, which alone refute %d of the %d questions that it found unsat.", s.Backend, s.Foreseen, s.Unsat))
		}
	}
	return notes
}

// WriteTable writes the standings for a terminal, then the pairs, each back end's first
// reason for an unknown, and last any disputes.
func (r *Race) WriteTable(w io.Writer) error {
	summary := r.Summary()
	t, out := r.table(summary), tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, row := range t.rows {
		text := strings.Join(row, "\t")
		if i == 0 {
			text = strings.NewReplacer("BACK END", "BACKEND", "Δ", "DELTA").Replace(strings.ToUpper(text))
		}
		fmt.Fprintln(out, text)
	}
	fmt.Fprintf(out, "\n%s\n", strings.Join(t.notes, "\n"))
	for _, p := range summary.Pairs {
		fmt.Fprintln(out, p)
	}
	all := r.results()
	for _, e := range r.Entrants {
		gaveUp := func(result Result) bool {
			return result.Entrant == e.Label && !result.decided() && result.Reason != query.ReasonTimeout
		}
		if i := slices.IndexFunc(all, gaveUp); i >= 0 {
			fmt.Fprintf(out, "%s left %s %s unknown: %s\n", e.Label, r.Noun(), r.name(all[i].Case), all[i].Reason)
		}
	}
	if len(summary.Disputes) > 0 {
		fmt.Fprintf(out, "\nOPPOSITE VERDICTS\n  %s\n\n", strings.Join(summary.Disputes, "\n  "))
	}
	return out.Flush()
}

func (p Pair) String() string {
	text := fmt.Sprintf("%s and %s: %d solved by both, %d only by the first, %d only by the second", p.First, p.Second, p.Both, p.OnlyFirst, p.OnlySecond)
	if p.Ratio >= 1 {
		text += fmt.Sprintf("; on those of both, %s is %s× as fast", p.First, threeDigits(p.Ratio))
	} else if p.Both > 0 {
		text += fmt.Sprintf("; on those of both, %s is %s× as fast", p.Second, threeDigits(1/p.Ratio))
	}
	return text
}

func spread(s *Standing) string {
	if len(s.Repeats) < 2 {
		return ""
	}
	return duration(slices.Min(s.Repeats)) + " to " + duration(slices.Max(s.Repeats))
}

func megabytes(s *Standing) string {
	if s.Memory == 0 {
		return ""
	}
	return fmt.Sprintf("%d MB", s.Memory>>20)
}

func duration(seconds float64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds < 1:
		return threeDigits(seconds*1000) + " ms"
	}
	return threeDigits(seconds) + " s"
}

func threeDigits(x float64) string {
	if x >= 99.95 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
