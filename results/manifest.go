package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"proofmap/cells"
	"proofmap/inputs"
)

// Format is the version of the folder's layout and records.
const Format = 1

// The files of a run folder.
const (
	ManifestFile = "run.json"
	InputsDir    = "inputs"
	JournalFile  = "journal.jsonl"
	PackFile     = "certificates/proofs.pack"
	CellsFile    = "cells.csv"
	BoundsFile   = "bounds.csv"
)

// Kind names the front end that turns a run's inputs into tasks.
type Kind string

// The kinds of run. An imported map is a Verify run.
const (
	Verify   Kind = "verify"
	Solve    Kind = "solve"
	Bound    Kind = "bound"
	Concepts Kind = "concepts"
)

// A Problem is all that a run's tasks are made from, beside its input files.
type Problem struct {
	Kind      Kind              `json:"kind"`
	Entries   []string          `json:"entries"`             // the inputs that the user named, such as the spec
	Overrides []string          `json:"overrides,omitempty"` // as given to --set
	Options   map[string]string `json:"options,omitempty"`   // other choices that change the tasks
	Tasks     int               `json:"tasks"`
}

// An Input is a file that the problem was read from.
type Input struct {
	Name   string `json:"name"` // as the problem refers to it
	Copy   string `json:"copy"` // below inputs/
	SHA256 string `json:"sha256"`
}

// A Manifest is the content of run.json.
type Manifest struct {
	Format int    `json:"format"`
	Hash   string `json:"problem"`
	Problem
	Inputs   []Input           `json:"inputs"`
	Versions map[string]string `json:"versions"` // of proofmap and the solvers
}

// NewManifest describes the problem that was read from files.
func NewManifest(problem Problem, files []inputs.File) Manifest {
	m := Manifest{Format: Format, Problem: problem, Versions: map[string]string{"proofmap": "unknown"}}
	if info, ok := debug.ReadBuildInfo(); ok {
		m.Versions["proofmap"] = info.Main.Version
	}
	// The copies keep their places relative to each other, so that the spec's
	// copy runs as it is. A name such as ../model.onnx pushes the rest down.
	depth := 0
	for _, file := range files {
		depth = max(depth, strings.Count(file.Name, "../"))
	}
	taken := map[string]bool{}
	for _, file := range files {
		name := path.Join(strings.Repeat("spec/", depth), file.Name)
		if path.IsAbs(file.Name) || filepath.IsAbs(file.Name) || !filepath.IsLocal(name) {
			name = path.Base(name)
		}
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%d-%s", n, path.Base(file.Name))
		}
		taken[strings.ToLower(name)] = true
		m.Inputs = append(m.Inputs, Input{Name: file.Name, Copy: name, SHA256: digest(file.Data)})
	}
	m.Hash = m.hash()
	return m
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// hash covers the inputs' contents but not their names, so a problem stays the
// same when it is moved.
func (m *Manifest) hash() string {
	text := fmt.Appendf(nil, "%q %q %q %d", m.Kind, m.sortedOverrides(), m.sortedOptions(), m.Tasks)
	for _, input := range m.Inputs {
		text = fmt.Appendf(text, " %q", input.SHA256)
	}
	return digest(text)
}

// sortedOverrides keeps the order of two overrides of one name, since it matters.
func (p *Problem) sortedOverrides() []string {
	target := func(override string) string { return override[:max(0, strings.IndexAny(override, ".="))] }
	return slices.SortedStableFunc(slices.Values(p.Overrides), func(a, b string) int { return cmp.Compare(target(a), target(b)) })
}

func (p *Problem) sortedOptions() []string {
	var options []string
	for _, name := range slices.Sorted(maps.Keys(p.Options)) {
		options = append(options, name+"="+p.Options[name])
	}
	return options
}

// Difference says how other's problem differs from m's, or returns "".
func (m *Manifest) Difference(other *Manifest) string {
	if m.hash() == other.hash() {
		return ""
	}
	if m.Kind != other.Kind {
		return fmt.Sprintf("it is a %s run, not a %s run", m.Kind, other.Kind)
	}
	var found []string
	for _, input := range other.Inputs {
		i := slices.IndexFunc(m.Inputs, func(own Input) bool { return own.Name == input.Name })
		switch {
		case i >= 0 && m.Inputs[i].SHA256 != input.SHA256:
			found = append(found, input.Name+" differs")
		case !slices.ContainsFunc(m.Inputs, func(own Input) bool { return own.SHA256 == input.SHA256 }):
			found = append(found, input.Name+" is not among its inputs")
		}
	}
	compare := func(what string, own, others []string) {
		if !slices.Equal(own, others) {
			found = append(found, fmt.Sprintf("its %s are %s, not %s", what,
				cmp.Or(strings.Join(own, " "), "none"), cmp.Or(strings.Join(others, " "), "none")))
		}
	}
	compare("overrides", m.sortedOverrides(), other.sortedOverrides())
	compare("options", m.sortedOptions(), other.sortedOptions())
	return cmp.Or(strings.Join(found, "; "), "its inputs give other tasks")
}

// ReadManifest reads a folder's run.json.
func ReadManifest(dir string) (Manifest, error) {
	name := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s is not a run folder: it has no %s", dir, ManifestFile)
	} else if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	err = json.Unmarshal(data, &m)
	switch {
	case m.Format > Format:
		err = fmt.Errorf("format %d is newer than this proofmap reads (%d)", m.Format, Format)
	case err != nil:
	case m.Format < 1 || len(m.Entries) == 0:
		err = errors.New("not written by proofmap")
	case m.Tasks < 0 || m.Tasks > cells.MaxCells:
		err = fmt.Errorf("%d tasks is outside the limit of %d", m.Tasks, cells.MaxCells)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// EntryCopy returns the place in the folder of the first entry's copy.
func (m *Manifest) EntryCopy() string {
	name := path.Clean(filepath.ToSlash(m.Entries[0]))
	if i := slices.IndexFunc(m.Inputs, func(input Input) bool { return input.Name == name }); i >= 0 {
		name = m.Inputs[i].Copy
	}
	return path.Join(InputsDir, name)
}
