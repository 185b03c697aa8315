package results

import (
	"errors"

	"proofmap/inputs"
	"proofmap/nn/modelfile"
	"proofmap/smtlib/vnnlib"
)

// NormalizeOption is "true" or "false" in a Solve run whose user chose.
const NormalizeOption = "normalize"

// Query rebuilds the tasks of a Solve run, whose entries are a model and a query.
func (p *Problem) Query(files *inputs.Set) (*vnnlib.Problem, error) {
	if p.Kind != Solve || len(p.Entries) != 2 {
		return nil, errors.New("the run doesn't name a model and a query")
	}
	var normalize *bool
	if choice, chosen := p.Options[NormalizeOption]; chosen {
		normalize = new(choice == "true")
	}
	model, err := modelfile.Load(files, p.Entries[0], normalize)
	if err != nil {
		return nil, err
	}
	return vnnlib.Load(files, model, p.Entries[1])
}

// QueryLayout returns the layout of a Solve run.
func QueryLayout(p *vnnlib.Problem) Layout { return Layout{p.Names, p.Box} }
