package concepts

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"proofmap/data"
	"proofmap/nn"
)

// alignmentFormat is the version of a map's file.
const alignmentFormat = 1

// rankTolerance is the share of the largest singular value below which one is
// taken for noise. Embeddings are mostly float32, whose precision this is.
const rankTolerance = 1e-7

// An Alignment is an affine map, z ↦ Weight·z + Bias, from the embeddings of a
// user's model to those of the text model.
type Alignment struct {
	From   int       // the size of z
	Weight []float64 // a row for each element of Bias
	Bias   []float64
	Fit    Fit
}

// A Fit says how well a map does on the pairs that were held out.
type Fit struct {
	Fitted  int     `json:"fitted_pairs"`
	HeldOut int     `json:"held_out_pairs"`
	Rank    int     `json:"rank"` // of the fitted embeddings, centred
	R2      float64 `json:"r2"`
	MSE     float64 `json:"mse"` // for one element
	Cosine  float64 `json:"mean_cosine"`
}

func (f Fit) String() string {
	return fmt.Sprintf("R² %.4f, mean squared error %.3g and mean cosine %.4f on %d held-out pairs, after fitting %d", f.R2, f.MSE, f.Cosine, f.HeldOut, f.Fitted)
}

// Align fits the least-squares map from own to target, whose rows are the same
// images. It holds a random share of them out. Where the pairs leave the map
// open, it takes the smallest.
func Align(own, target *Embeddings, holdOut float64, seed uint64) (*Alignment, error) {
	if err := checkPaired(own, target); err != nil {
		return nil, err
	}
	if !(holdOut > 0 && holdOut < 1) {
		return nil, errors.New("the share to hold out must lie between 0 and 1")
	}
	order, held := rand.New(rand.NewPCG(seed, 0)).Perm(own.Len()), max(2, int(math.Round(holdOut*float64(own.Len()))))
	if own.Len()-held < 2 {
		return nil, fmt.Errorf("%d pairs are too few: the fit and its test need at least two each", own.Len())
	}
	x, xMean := centred(own, order[held:])
	y, yMean := centred(target, order[held:])
	var svd mat.SVD
	if !svd.Factorize(x, mat.SVDThin) || svd.Rank(rankTolerance) == 0 {
		return nil, fmt.Errorf("%s: no map can be fitted; are its embeddings all the same?", own.Path)
	}
	var solution mat.Dense
	rank := svd.Rank(rankTolerance)
	svd.SolveTo(&solution, y, rank)
	a := &Alignment{From: own.Size, Weight: mat.DenseCopyOf(solution.T()).RawMatrix().Data, Bias: make([]float64, target.Size)}
	floats.SubTo(a.Bias, yMean, a.apply(xMean))
	a.Fit = a.test(own, target, order[:held])
	a.Fit.Fitted, a.Fit.Rank = own.Len()-held, rank
	return a, a.check()
}

func checkPaired(own, target *Embeddings) error {
	if own.Len() != target.Len() {
		return fmt.Errorf("%s has %d rows and %s has %d; both must hold the same images in the same order", own.Path, own.Len(), target.Path, target.Len())
	}
	for i := range min(len(own.Labels), len(target.Labels)) {
		if key(own.Labels[i]) != key(target.Labels[i]) {
			return fmt.Errorf("row %d (from 0) is labelled %q in %s and %q in %s; both must hold the same images in the same order",
				i, own.Labels[i], own.Path, target.Labels[i], target.Path)
		}
	}
	return nil
}

func centred(e *Embeddings, rows []int) (*mat.Dense, []float64) {
	m, mean := mat.NewDense(len(rows), e.Size, nil), e.mean(rows)
	for i, row := range rows {
		floats.SubTo(m.RawRowView(i), e.Row(row), mean)
	}
	return m, mean
}

func (a *Alignment) apply(z []float64) []float64 {
	image := slices.Clone(a.Bias)
	for i := range image {
		image[i] += floats.Dot(a.Weight[i*a.From:][:a.From], z)
	}
	return image
}

func (a *Alignment) test(own, target *Embeddings, rows []int) Fit {
	fit, mean := Fit{HeldOut: len(rows)}, target.mean(rows)
	var residual, spread float64
	for _, row := range rows {
		got, want := a.apply(own.Row(row)), target.Row(row)
		miss, deviation := floats.Distance(got, want, 2), floats.Distance(mean, want, 2)
		residual, spread = residual+miss*miss, spread+deviation*deviation
		if lengths := floats.Norm(got, 2) * floats.Norm(want, 2); lengths > 0 {
			fit.Cosine += floats.Dot(got, want) / lengths / float64(len(rows))
		}
	}
	if fit.MSE = residual / float64(len(rows)*target.Size); spread > 0 {
		fit.R2 = 1 - residual/spread
	}
	return fit
}

func (a *Alignment) check() error {
	if slices.ContainsFunc(slices.Concat(a.Weight, a.Bias, a.Fit.numbers()), isWild) {
		return fmt.Errorf("the map holds a number that isn't finite, or is past ±%g", maxMagnitude)
	}
	return nil
}

func (f Fit) numbers() []float64 {
	return []float64{float64(f.Fitted), float64(f.HeldOut), float64(f.Rank), f.R2, f.MSE, f.Cosine}
}

// Write writes the map as a .npz file.
func (a *Alignment) Write(w io.Writer) error {
	fit := a.Fit.numbers()
	return data.WriteArchive(w,
		data.NewMember("format", nn.Shape{1}, []int64{alignmentFormat}),
		data.NewMember("weight", nn.Shape{len(a.Bias), a.From}, a.Weight),
		data.NewMember("bias", nn.Shape{len(a.Bias)}, a.Bias),
		data.NewMember("fit", nn.Shape{len(fit)}, fit))
}

// ReadAlignment reads what [Alignment.Write] wrote.
func ReadAlignment(path string, content []byte) (*Alignment, error) {
	a, err := readAlignment(content)
	if err != nil {
		return nil, fmt.Errorf("%s: not a map from \"concepts align\" that this proofmap reads: %w", path, err)
	}
	return a, nil
}

func readAlignment(content []byte) (*Alignment, error) {
	archive, err := data.ReadArchive(content)
	if err != nil {
		return nil, err
	}
	var members [4]data.Array
	for i, name := range []string{"format", "weight", "bias", "fit"} {
		if members[i], err = archive.Array(name); err != nil {
			return nil, err
		}
		if format := members[0].Values; !slices.Equal(format, []float64{alignmentFormat}) {
			return nil, fmt.Errorf("its format is %.0f, not %d", format[:min(len(format), 1)], alignmentFormat)
		}
	}
	weight, bias, fit := members[1], members[2].Values, members[3].Values
	if len(weight.Shape) != 2 || weight.Shape[0] != len(bias) || len(fit) != len(Fit{}.numbers()) {
		return nil, errors.New("its arrays have the wrong shapes")
	}
	a := &Alignment{weight.Shape[1], weight.Values, bias, Fit{int(fit[0]), int(fit[1]), int(fit[2]), fit[3], fit[4], fit[5]}}
	return a, a.check()
}
