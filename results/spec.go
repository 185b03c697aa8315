package results

import (
	"fmt"

	"proofmap/inputs"
	"proofmap/spec"
)

// Spec rebuilds the spec of a Verify or Bound run from the folder's own inputs.
func (r *Run) Spec() (*spec.Spec, error) {
	if r.Kind != Verify && r.Kind != Bound {
		return nil, fmt.Errorf("%s is a %s run, which has no map", r.Dir, r.Kind)
	}
	files, err := r.Files()
	if err != nil {
		return nil, err
	}
	s, err := spec.Load(inputs.Stored(files), r.Entries[0], r.Overrides)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path(InputsDir), err)
	}
	if s.Grid.Len() != r.Tasks {
		return nil, fmt.Errorf("%s counts %d cells, but its spec has %d", r.Path(ManifestFile), r.Tasks, s.Grid.Len())
	}
	return s, nil
}
