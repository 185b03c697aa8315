// Package vnnlib reads and writes VNN-LIB, the query format of VNN-COMP, in its
// versions 1 and 2.
//
// A query declares networks' inputs and outputs, and asserts the unsafe set. [Read]
// parses it (parse.go, declare.go, linear.go, let.go) and uses its equations
// (relate.go). [File.About] checks it against the models (models.go), splits it into
// input boxes (split.go) and makes a task of each (lower.go, derive.go). The query is
// satisfiable exactly when one of the tasks is violated.
package vnnlib

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"proofmap/cells"
	"proofmap/inputs"
	"proofmap/nn"
	"proofmap/query"
	"proofmap/smtlib"
)

// A Problem is a [query.Problem] with a task for each input box of a query. It
// has none if the bounds on the inputs contradict each other.
//
// An input that every box fixes to one value, or that an equation defines, is part of
// the graph, so a task's box may be shorter than the models' inputs.
type Problem struct {
	Names []string // of the tasks' inputs, such as "X_784"

	regions []region
	free    []int       // the model's inputs that are the tasks' inputs
	fixed   cells.Point // a value for each of the model's inputs; the free ones' don't count
	domain  cells.Box
	network network
	shared  *query.Query // nil unless the regions differ only in their boxes

	single      bool       // the inputs are float32
	networks    []*Network // of version 2
	definitions map[int]*linear
	derivations []derivation
}

// A File is a query that has been parsed.
type File struct {
	script *script
	path   string
}

// Read parses the query called name, which may be gzipped.
func Read(files *inputs.Set, name string) (*File, error) {
	content, err := files.Read(name)
	if err != nil {
		return nil, err
	}
	f := &File{path: files.Path(name)}
	if content, err = inputs.Gunzip(content); err == nil {
		content, err = inputs.Text(content)
	}
	if err == nil {
		f.script, err = parse(content)
	}
	return f, f.named(err)
}

func (f *File) named(err error) error {
	if _, placed := errors.AsType[*smtlib.Error](err); placed {
		return fmt.Errorf("%s:%w", f.path, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// Networks returns those that the query declares. In version 1 there is one, with no name.
func (f *File) Networks() []*Network {
	if f.script.version == 1 {
		return []*Network{{}}
	}
	return f.script.networks
}

// Arithmetic returns that which the query's element types ask for, or "" if they are real.
func (f *File) Arithmetic() nn.Arithmetic {
	if f.script.single {
		return nn.Float32
	}
	return ""
}

// About makes the query's tasks, given a model for each of its networks.
func (f *File) About(models ...*nn.Model) (*Problem, error) {
	if len(models) != len(f.Networks()) {
		return nil, f.named(fmt.Errorf("the query is about %d networks, not %d", len(f.Networks()), len(models)))
	}
	p, err := newProblem(f.script, models)
	return p, f.named(err)
}

// Load reads a query about one model that is loaded already.
func Load(files *inputs.Set, model *nn.Model, name string) (*Problem, error) {
	f, err := Read(files, name)
	if err != nil {
		return nil, err
	}
	if f.script.single {
		return nil, f.named(errors.New("a query in float32 isn't supported here; declare its tensors real"))
	}
	return f.About(model)
}

func newProblem(s *script, models []*nn.Model) (*Problem, error) {
	if err := s.checkModels(models); err != nil {
		return nil, err
	}
	p := &Problem{single: s.single, networks: s.networks, definitions: s.definitions, derivations: s.derivations}
	for _, r := range split(s.unsafe) {
		if s.checkBounded(r, false) == nil || r.complete() {
			p.regions = append(p.regions, r)
		}
	}
	if len(p.regions) == 0 {
		return p, nil
	}
	for _, r := range p.regions {
		if err := s.checkBounded(r, len(p.regions) > 1); err != nil {
			return nil, err
		}
	}
	p.chooseInputs(s, region{bounds: hull(p.regions)})
	p.network = newNetwork(s, models, p.free, p.fixed)
	if err := new(query.ConstantLimit).Check(p.network.graph); err != nil {
		return nil, fmt.Errorf("its model: %w", err)
	}
	if rest := p.regions[0].rest; !slices.ContainsFunc(p.regions, func(r region) bool { return r.rest != rest }) {
		p.shared = p.network.query(rest, p.domain, p.Names)
	}
	return p, nil
}

// chooseInputs keeps the inputs that vary, or the first if none does.
func (p *Problem) chooseInputs(s *script, all region) {
	p.fixed = slices.Repeat(cells.Point{new(big.Rat)}, s.inputs)
	for _, b := range all.bounds {
		if p.fixed[b.input] = b.Lo; !b.IsPoint() {
			p.free = append(p.free, b.input)
		}
	}
	if p.free == nil {
		p.free = []int{all.bounds[0].input}
	}
	for _, i := range p.free {
		name, _ := s.describe(variable{input, i})
		p.Names, p.domain = append(p.Names, name), append(p.domain, all.of(i))
	}
}

// Len returns the number of input boxes.
func (p *Problem) Len() int { return len(p.regions) }

// Box returns a task's box.
func (p *Problem) Box(id cells.ID) cells.Box {
	box := make(cells.Box, len(p.free))
	for i, input := range p.free {
		box[i] = p.regions[id].of(input)
	}
	return box
}

// Task returns the task of one input box.
func (p *Problem) Task(id cells.ID) query.Task {
	task := query.Task{ID: id, Box: p.Box(id), Query: p.shared}
	if p.shared == nil {
		task.Query = p.network.query(p.regions[id].rest, task.Box, p.Names)
	}
	return task
}

// Assignment returns all the models' inputs at a point of a task, and their
// outputs there in float64, by [nn.Evaluate] or a quicker one of its kind.
func (p *Problem) Assignment(point cells.Point, evaluate func(*nn.Graph, []float64, ...nn.NodeID) [][]float64) (x []*big.Rat, y []float64) {
	if p.single { // the task's violation holds for any rounding of its point
		point = slices.Clone(point)
		for i := range point {
			point[i] = toFloat32(point[i], 0)
		}
	}
	x, y = slices.Clone(p.fixed), evaluate(p.network.graph, point.Floats(), p.network.sources[outputs])[0]
	for i, input := range p.free {
		x[input] = point[i]
	}
	for i := 0; p.single && i < len(y); i++ {
		y[i] = float64(float32(y[i]))
	}
	p.completeInputs(x, y)
	return x, y
}

// completeInputs sets the inputs that equations define.
func (p *Problem) completeInputs(x []*big.Rat, y []float64) {
	for input, form := range p.definitions {
		x[input] = form.at(func(v variable) *big.Rat {
			if v.class == output {
				return cmp.Or(new(big.Rat).SetFloat64(y[v.index]), new(big.Rat))
			}
			return x[v.index]
		})
	}
}
