package report

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"proofmap/cells"
	"proofmap/data"
	"proofmap/internal/figure"
	"proofmap/nn"
	"proofmap/query"
	"proofmap/results"
)

const (
	// ImagesDir holds the decoded images of up to MaxImages counterexamples.
	ImagesDir = "counterexamples"
	MaxImages = 100

	// imageSide is the size to which a small image is enlarged, by whole pixels.
	imageSide = 128

	// sceneBudget is the bytes that counterexamples may add to a page, and
	// sceneWork the scalars that may be computed for them: a few seconds' worth.
	sceneBudget = 24 << 20
	sceneWork   = 1 << 28
)

// A scene is a counterexample, decoded.
type scene struct {
	Cell   cells.ID         `json:"cell"`
	Path   cells.Path       `json:"path,omitempty"`
	Point  results.Point    `json:"point"`
	Values []results.Number `json:"values"`           // of the scalar lets
	Pixels []byte           `json:"pixels,omitempty"` // grey, or RGBA

	image image.Image
}

// scalars returns the lets that are single numbers.
func (m *Map) scalars() []nn.Port {
	return slices.DeleteFunc(slices.Clone(m.spec.Values), func(p nn.Port) bool { return m.spec.Graph.Size(p.Node) != 1 })
}

// settings lists the overrides, and the constants that the claim names.
func (m *Map) settings() []string {
	settings, varying := slices.Clone(m.run.Overrides), m.spec.Graph.Varying()
	words := strings.FieldsFunc(m.Claim()+" "+m.spec.Assumption, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, let := range m.scalars() {
		overridden := slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, let.Name+"=") })
		if !varying[let.Node] && !overridden && slices.Contains(words, let.Name) {
			value := nn.Evaluate(m.spec.Graph, nil, let.Node)[0][0]
			settings = append(settings, fmt.Sprintf("%s=%.10g", let.Name, value))
		}
	}
	return settings
}

// scenes decodes as many counterexamples as a page can hold, spread evenly over
// the violated cells. Those of sub-cells follow while there is room.
func (m *Map) scenes() ([]scene, error) {
	ids := slices.Collect(m.run.Cells(func(s results.Summary) bool { return s.Verdict == query.Violated }))
	if ids == nil {
		return nil, nil
	}
	decode, room := m.decoder()
	var whole, parts []scene
	for _, id := range spread(ids, room) {
		record, err := m.run.Record(id)
		if err != nil {
			return nil, err
		}
		whole = append(whole, scene{Cell: id, Point: record.Witness})
		for _, part := range record.Parts {
			if part.Verdict == query.Violated && len(ids)+len(parts) < room {
				parts = append(parts, scene{Cell: id, Path: part.Path, Point: part.Witness})
			}
		}
	}
	scenes := slices.Concat(whole, parts)
	for i := range scenes {
		if err := decode(&scenes[i]); err != nil {
			return nil, fmt.Errorf("cell %d: %w", scenes[i].Cell, err)
		}
	}
	return scenes, nil
}

// spread picks at most count items, evenly.
func spread[T any](items []T, count int) []T {
	picked := make([]T, min(count, len(items)))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}

// imageLayout returns the layout of the spec's image, if it has one that can be drawn.
func (m *Map) imageLayout() (data.Layout, bool) {
	if m.spec.Show == nil {
		return data.Layout{}, false
	}
	layout, err := data.LayoutOf(m.spec.Show.Shape)
	return layout, err == nil
}

// decoder returns a function that completes a scene from its point, and how
// many scenes the budgets allow.
func (m *Map) decoder() (decode func(*scene) error, room int) {
	graph, scalars := m.spec.Graph, m.scalars()
	var roots []nn.NodeID
	for _, let := range scalars {
		roots = append(roots, let.Node)
	}
	size, work := 64+32*(graph.Inputs+len(scalars)), 1
	layout, drawn := m.imageLayout()
	if drawn {
		roots = append(roots, m.spec.Show.Node)
		size += 2 * layout.Size()
	}
	for i := range graph.Nodes {
		work += graph.Nodes[i].Size
	}
	evaluator := nn.NewEvaluator(graph, 1, roots...)
	return func(s *scene) (err error) {
		if len(s.Point) != graph.Inputs {
			return fmt.Errorf("its counterexample has %d values for %d variables", len(s.Point), graph.Inputs)
		}
		copy(evaluator.Input(), cells.Point(s.Point).Floats())
		evaluator.Forward()
		for _, let := range scalars {
			s.Values = append(s.Values, results.Number(evaluator.Value(let.Node)[0]))
		}
		if drawn {
			s.image, err = data.ToImage(evaluator.Value(m.spec.Show.Node), m.spec.Show.Shape)
		}
		switch picture := s.image.(type) {
		case *image.Gray:
			s.Pixels = picture.Pix
		case *image.RGBA:
			s.Pixels = picture.Pix
		}
		return err
	}, max(1, min(sceneBudget/size, sceneWork/work))
}

// writeImages saves the images of whole cells, and removes those that an
// earlier report chose and this one doesn't.
func writeImages(dir string, scenes []scene) error {
	scenes = slices.DeleteFunc(slices.Clone(scenes), func(s scene) bool { return s.Path != "" || s.image == nil })
	stale, _ := fs.Glob(os.DirFS(dir), ImagesDir+"/cell-*.png")
	for _, s := range spread(scenes, MaxImages) {
		name := imageName(s.Cell)
		stale = slices.DeleteFunc(stale, func(old string) bool { return old == name })
		if err := results.WriteFile(dir, name, func(w io.Writer) error { return figure.EncodePNG(w, enlarge(&s)) }); err != nil {
			return err
		}
	}
	for _, s := range scenes {
		if name := imageName(s.Cell); len(stale) > 0 && slices.Contains(stale, name) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func imageName(id cells.ID) string { return path.Join(ImagesDir, fmt.Sprintf("cell-%d.png", id)) }

// enlarge repeats pixels. A grey image gets a palette, which spares the PNG
// encoder its search for the best filter.
func enlarge(s *scene) image.Image {
	size := s.image.Bounds().Size()
	factor, depth := max(1, imageSide/max(size.X, size.Y)), len(s.Pixels)/(size.X*size.Y)
	bounds, stride := image.Rectangle{Max: size.Mul(factor)}, size.X*factor*depth
	pixels := make([]byte, 0, stride*bounds.Dy())
	for row := range slices.Chunk(s.Pixels, size.X*depth) {
		for pixel := range slices.Chunk(row, depth) {
			for range factor {
				pixels = append(pixels, pixel...)
			}
		}
		for range factor - 1 {
			pixels = append(pixels, pixels[len(pixels)-stride:]...)
		}
	}
	if depth > 1 {
		return &image.RGBA{Pix: pixels, Stride: stride, Rect: bounds}
	}
	greys := make(color.Palette, 256)
	for i := range greys {
		greys[i] = color.Gray{Y: uint8(i)}
	}
	return &image.Paletted{Pix: pixels, Stride: stride, Rect: bounds, Palette: greys}
}
