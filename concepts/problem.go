// Package concepts verifies ConSpec specifications over regions of an embedding
// space.
//
// [Load] reads the files (sources.go, embeddings.go, head.go), computes a
// direction for each name and a region for each class (geometry.go), and lowers
// each expression to comparisons of scores (rule.go). The resulting [Problem]
// has a task for each expression. closedform.go decides conjunctions without a
// back end, findings.go and gamma.go measure what a verdict is worth, and
// report.go and picture.go show it. align.go fits the map from a user's own model.
package concepts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofmap/cells"
	"proofmap/concepts/conspec"
	"proofmap/nn"
	"proofmap/query"
)

// A Problem is a [query.Problem] with a task for each expression, in the order
// of the file. Its inputs are the elements of an image's embedding.
type Problem struct {
	sources   Sources
	spec      *conspec.Spec
	images    *Embeddings
	alignment *Alignment // or nil
	head      *head      // or nil
	geometry  geometry

	// Scores are numbered: first the linear ones, which include a linear head's,
	// and then those of any other head.
	linear    []direction
	scoreOf   map[string]int // of a name's key
	firstHead int

	claims    []claim
	unmatched []string // a warning for each file with labels that the spec doesn't declare
}

// A claim is an expression with its meaning.
type claim struct {
	*conspec.Claim
	module int
	region *region
	rule   *rule
}

// Len returns the number of expressions.
func (p *Problem) Len() int { return len(p.claims) }

// Task returns the task of an expression over its class's region.
func (p *Problem) Task(id cells.ID) query.Task {
	c := &p.claims[id]
	return query.Task{ID: id, Box: c.region.box, Query: p.query(c.rule, c.region.box)}
}

// Warnings lists what is allowed but probably a slip.
func (p *Problem) Warnings() []string {
	warnings := slices.Clone(p.unmatched)
	for _, c := range p.claims {
		c.Expr.Atoms(func(atom *conspec.Expr) {
			if atom.Op == conspec.Stronger && atom.Names[0] != c.region.Class {
				warnings = append(warnings, fmt.Sprintf("%s:%d: the atom names the class %s, but is decided over the region of its module's class, %s",
					p.sources.Spec, c.Line, atom.Names[0], c.region.Class))
			}
		})
	}
	return warnings
}

// build computes the geometry, and the meaning of each expression.
func (p *Problem) build(text *Embeddings) error {
	names, classes := p.neededNames()
	if classes == nil {
		return fmt.Errorf("%s: there is nothing to verify; add a module with a line such as E e1 ::> predict(CLASS)", p.sources.Spec)
	}
	captions, err := text.byLabel()
	if err != nil {
		return err
	}
	examples, err := p.images.byLabel()
	if err != nil {
		return err
	}
	if faults := strings.TrimSpace(missing(text, captions, names) + "\n" + missing(p.images, examples, classes)); faults != "" {
		return errors.New(faults)
	}
	for _, e := range []*Embeddings{p.images, text} {
		if labels := e.labelsBut(slices.Concat(p.spec.Classes, p.spec.Concepts)); labels != "" {
			p.unmatched = append(p.unmatched, fmt.Sprintf("%s: no direction or region uses the rows labelled %s, which the spec doesn't declare", e.Path, labels))
		}
	}
	p.scoreOf = map[string]int{}
	for i, name := range names {
		d, err := newDirection(name, text, captions[key(name)], p.alignment)
		if err != nil {
			return err
		}
		p.geometry.Directions, p.scoreOf[key(name)] = append(p.geometry.Directions, d), i
	}
	if p.linear, p.firstHead = p.geometry.Directions, len(names); p.head != nil {
		p.linear = slices.Concat(p.linear, p.head.directions())
	}
	regions := map[string]*region{}
	for _, class := range classes {
		regions[class] = newRegion(class, p.images, examples[key(class)], p.geometry.Gamma)
		p.geometry.Regions = append(p.geometry.Regions, regions[class])
	}
	return p.lowerModules(regions)
}

// neededNames returns the names that need a direction, and the classes that need a region.
func (p *Problem) neededNames() (names, classes []string) {
	used, verified := map[string]bool{}, map[string]bool{}
	var predicts, hasCon bool
	for _, module := range p.spec.Modules {
		for _, c := range module.Claims {
			verified[module.Class] = true
			c.Expr.Atoms(func(atom *conspec.Expr) {
				predicts, hasCon = predicts || atom.Op == conspec.Predict, hasCon || atom.Op == conspec.HasCon
				if atom.Op == conspec.Stronger {
					used[atom.Names[1]], used[atom.Names[2]] = true, true
				}
			})
		}
	}
	for _, class := range p.spec.Classes {
		if predicts && p.head == nil {
			names = append(names, class)
		}
		if verified[class] {
			classes = append(classes, class)
		}
	}
	for _, concept := range p.spec.Concepts {
		if hasCon || used[concept] {
			names = append(names, concept)
		}
	}
	return names, classes
}

// query returns the query of a rule. Its graph holds only the scores that the
// rule compares, which keeps an exported file small.
func (p *Problem) query(r *rule, domain cells.Box) *query.Query {
	if r.isTautology() {
		r = &rule{op: conspec.And}
	}
	var scores []int
	r.contests(func(c contest) { scores = append(scores, c.winner, c.loser) })
	slices.Sort(scores)
	scores = slices.Compact(scores)

	g := &nn.Graph{Layer: "scores"}
	all := p.addScores(g, g.Input(p.images.Size), scores)
	g.Layer = "margins"
	// Two scores have one margin, whichever should win, so that back ends see
	// that a contest and its reverse exclude each other.
	margins, rows := nn.NewSparse(len(scores)), map[contest]int32{}
	r.contests(func(c contest) {
		c, _ = c.ordered()
		if _, done := rows[c]; !done && c.winner != c.loser {
			first, _ := slices.BinarySearch(scores, c.winner)
			second, _ := slices.BinarySearch(scores, c.loser)
			rows[c] = int32(margins.AddRow(nn.Entry{Col: int32(first), Weight: 1}, nn.Entry{Col: int32(second), Weight: -1}))
		}
	})
	if len(rows) > 0 {
		all = g.Linear(margins, nil, all)
	}
	return query.New(g, domain, nil, r.formula(func(c contest) *query.Formula {
		if c.winner == c.loser {
			return query.Any()
		}
		c, relation := c.ordered()
		return &query.Formula{Value: nn.Element{Node: all, Index: rows[c]}, Relation: relation}
	}))
}

// addScores adds a node with the given scores of z, which must be in order.
func (p *Problem) addScores(g *nn.Graph, z nn.NodeID, scores []int) nn.NodeID {
	count, _ := slices.BinarySearch(scores, len(p.linear))
	var parts []nn.NodeID
	if count > 0 {
		matrix, offsets := &nn.Dense{Rows: count, Cols: p.images.Size}, make([]float64, count)
		for i, score := range scores[:count] {
			matrix.W, offsets[i] = append(matrix.W, p.linear[score].Vector...), p.linear[score].Offset
		}
		parts = append(parts, g.Linear(matrix, offsets, z))
	}
	if count < len(scores) {
		var index []int32
		for _, score := range scores[count:] {
			index = append(index, int32(score-p.firstHead))
		}
		g.Layer = "head"
		parts = append(parts, g.Gather(g.Embed(p.head.graph, z, p.head.scores)[0], index))
	}
	if parts == nil {
		return z
	}
	return g.Concat(parts...)
}
