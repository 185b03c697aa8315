package concepts

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"proofmap/backends"
	"proofmap/backends/interval"
	"proofmap/cells"
	"proofmap/certificate"
	"proofmap/data"
	"proofmap/inputs"
	"proofmap/nn"
	"proofmap/nn/nntest"
	"proofmap/nn/onnx"
	"proofmap/query"
)

// In this plane, the region of cat at γ is [3−γ, 3+γ] × [1−γ, 1+γ].
const (
	declarations = "class cat class dog con ears con tail con both network n rep r\n"
	planeImages  = "label,x,y\ncat,2,0\nCat,4,2\ndog,0,5\n"
	planeText    = "cat,1,0\ndog,0,2\nears,1,1\nears,1,-1\ntail,0,1\nboth,1,1\n"
)

func moduleOf(expressions ...string) string {
	return declarations + "Module m (n,cat,r) {\nE e ::> " + strings.Join(expressions, "\nE e ::> ") + "\n}"
}

// loadContents takes the sources' fields for the files' contents.
func loadContents(s Sources) (*Problem, error) {
	return load(s, func(role, content string) (*inputs.Set, string) {
		return inputs.Stored([]inputs.File{{Name: role, Data: []byte(content)}}), role
	})
}

func mustLoad(t *testing.T, s Sources) *Problem {
	t.Helper()
	p, err := loadContents(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var content bytes.Buffer
	if err := write(&content); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func engine() backends.Chain { return backends.Chain{Backends: []backends.Backend{interval.New(nil)}} }

// decide returns a verdict whose evidence the exact checker accepts.
func decide(t *testing.T, p *Problem, id cells.ID) query.Verdict {
	t.Helper()
	task := p.Task(id)
	answer := p.WithClosedForm(engine()).Decide(t.Context(), task)
	err := certificate.CheckWitness(task, answer.Witness)
	if answer.Verdict == query.Proved {
		err = certificate.Check(t.Context(), task, answer.Proof)
	}
	if err != nil {
		t.Fatalf("%s is %v, but: %v", p.claims[id].Text, answer.Verdict, err)
	}
	return answer.Verdict
}

func TestMeaning(t *testing.T) {
	for _, c := range []struct {
		expression string
		limit      float64 // it holds at each smaller γ
	}{
		{"predict(cat)", 1},
		{">(cat,ears,tail) ^ predict(cat)", 1},
		{">(cat,ears,ears)", 0},
		{"hasCon(ears) ^ hasCon(both)", 1},
		{"hasCon(ears)", (3 - 2*math.Sqrt2)}, // both is now a rival
		{"~predict(dog)", 1},
		{"~predict(cat)", 0},
		{">(cat,ears,tail) v >(cat,both,ears)", 3}, // both fail first at the origin
		{">(cat,both,ears) => predict(cat)", 1},
	} {
		for _, gamma := range []float64{0.125, 0.75, 1.5, 3.5} {
			p := mustLoad(t, Sources{Spec: moduleOf(c.expression), Images: planeImages, Text: planeText, Gamma: gamma})
			verdict := decide(t, p, 0)
			if (verdict == query.Proved) != (gamma < c.limit) {
				t.Errorf("%s is %v at γ = %g", c.expression, verdict, gamma)
			}
			r := p.searchReach(t.Context(), 0, verdict, engine())
			if p.isClosed(p.claims[0].rule) {
				r = p.closedReach(&p.claims[0])
			}
			if r.fails < 0.999999*c.limit || r.holds > 1.000001*c.limit || (r.holds >= 0.99*c.limit) != (c.limit > 0) {
				t.Errorf("%s has the reach %v, want %g", c.expression, r, c.limit)
			}
		}
	}
}

func TestTautologies(t *testing.T) {
	for expression, want := range map[string]bool{
		"predict(cat) v ~predict(cat)":                      true,
		"predict(cat) ^ hasCon(ears) => hasCon(ears)":       true,
		"predict(cat) v predict(dog)":                       false,
		"predict(cat) v hasCon(ears) => hasCon(ears)":       false,
		"~(predict(dog) ^ hasCon(ears) ^ >(cat,tail,both))": false,
	} {
		p := mustLoad(t, Sources{Spec: moduleOf(expression), Images: planeImages, Text: planeText, Gamma: 2})
		if p.claims[0].rule.isTautology() != want || (want && decide(t, p, 0) != query.Proved) {
			t.Errorf("is %s a tautology? %t", expression, want)
		}
	}
}

func TestATieFailsAndAHairHolds(t *testing.T) {
	for gamma, want := range map[float64]query.Verdict{1: query.Violated, 1 - 0x1p-51: query.Proved} {
		if got := decide(t, mustLoad(t, Sources{Spec: moduleOf("predict(cat)"), Images: planeImages, Text: planeText, Gamma: gamma}), 0); got != want {
			t.Errorf("%v at γ = %v", got, gamma)
		}
	}
}

func randomEmbeddings(rng *rand.Rand, size int, labels ...string) *Embeddings {
	return &Embeddings{Size: size, Labels: labels, Values: nntest.Weights(rng, size*len(labels), 1, 0)}
}

func archive(t *testing.T, e *Embeddings) string {
	return written(t, func(w io.Writer) error {
		return data.WriteArchive(w, data.NewMember("embeddings", nn.Shape{e.Len(), e.Size}, e.Values), data.NewMember("labels", nn.Shape{e.Len()}, e.Labels))
	})
}

// At the largest γ, ε is 0 but for rounding, so only exact arithmetic has its sign.
func TestClosedFormIsRightAtTheEdge(t *testing.T) {
	rng, verdicts := rand.New(rand.NewPCG(1, 2)), map[query.Verdict]int{}
	for range 60 {
		s := Sources{
			Spec:   moduleOf(">(cat,ears,tail)", ">(cat,tail,ears)"),
			Images: archive(t, randomEmbeddings(rng, 40, "cat", "cat", "cat")), Text: archive(t, randomEmbeddings(rng, 40, "ears", "tail")),
		}
		p := mustLoad(t, s)
		for id := range cells.ID(2) {
			if s.Gamma = p.closedReach(&p.claims[id]).holds; s.Gamma > 0 {
				verdicts[decide(t, mustLoad(t, s), id)]++
			}
		}
	}
	if verdicts[query.Proved] == 0 || verdicts[query.Violated] == 0 {
		t.Errorf("the edge gives only %v", verdicts)
	}
}

func TestAlignRecoversAPlantedMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	own := randomEmbeddings(rng, 12, slices.Repeat([]string{"cat"}, 100)...)
	planted := &Alignment{From: 12, Weight: nntest.Weights(rng, 5*12, 1, 0), Bias: nntest.Weights(rng, 5, 1, 0)}
	target := &Embeddings{Size: 5}
	for i := range own.Len() {
		own.Row(i)[0], planted.Weight[i%5*12] = 0, 0 // a dead unit
	}
	for i := range own.Len() {
		target.Values = append(target.Values, planted.apply(own.Row(i))...)
	}
	fitted, err := Align(own, target, 0.2, 0)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := ReadAlignment("map", []byte(written(t, fitted.Write)))
	planted.Fit = Fit{Fitted: 80, HeldOut: 20, Rank: 11, R2: 1, Cosine: 1}
	if diff := cmp.Diff(planted, stored, cmpopts.EquateApprox(0, 1e-10)); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if noise, err := Align(own, randomEmbeddings(rng, 5, own.Labels...), 0.2, 0); err != nil || noise.Fit.R2 > 0.1 {
		t.Errorf("%v: noise is fitted with %v", err, noise.Fit)
	}
}

func TestOwnModelThroughAMap(t *testing.T) {
	// The map swaps the axes and adds 4 to x; the head scores dog = y and cat = x − 1.
	swap := written(t, (&Alignment{From: 2, Weight: []float64{0, 1, 1, 0}, Bias: []float64{4, 0}}).Write)
	for _, hidden := range []bool{false, true} {
		g := new(nn.Graph)
		z := g.Input(2)
		features := z
		if hidden {
			features = g.Unary(nn.ReLU, z)
		}
		y := g.Linear(&nn.Dense{Rows: 2, Cols: 2, W: []float64{0, 1, 1, 0}}, []float64{0, -1}, features)
		model := &nn.Model{Graph: g, Inputs: []nn.Port{{Name: "z", Shape: nn.Shape{1, 2}, Node: z}}, Outputs: []nn.Port{{Name: "y", Shape: nn.Shape{1, 2}, Node: y}}}
		for gamma, want := range map[float64]string{0.25: "[proved proved]", 0.75: "[violated proved]", 1.25: "[violated violated]"} {
			p := mustLoad(t, Sources{
				Spec: moduleOf("predict(cat)", ">(cat,ears,tail)"), Images: planeImages, Text: planeText, Gamma: gamma,
				Map: swap, Head: written(t, func(w io.Writer) error { return onnx.Write(w, model) }), HeadClasses: []string{"Dog", "cat"},
			})
			if got := fmt.Sprintf("[%v %v]", decide(t, p, 0), decide(t, p, 1)); got != want || p.isClosed(p.claims[0].rule) == hidden {
				t.Errorf("with a hidden layer %t, at γ = %g: %s, want %s", hidden, gamma, got, want)
			}
		}
	}
}

func TestTables(t *testing.T) {
	want := &Embeddings{Path: "e", Size: 2, Values: []float64{0.5, -1, 2, 3}, Labels: []string{"cat", "sea lion"}}
	for _, text := range []string{
		"label,a,b\ncat,0.5,-1\nsea lion,2,3",
		"e10,e9,remark,label\n-1,0.5,checked,cat\n3,2,,sea lion",
		"cat,.5,-1e0\n\nsea lion,2,3\n",
		"0.5\t-1\tcat\n2\t3\tsea lion\n",
		"\ufeffMy embeddings\r\n0;1;Class\r\n0,5;-1;cat\r\n2;3;sea lion\r\n",
		",0,1,label\n0,0.5,-1,cat\n1,2,3,\"sea lion\"\n",
	} {
		got, err := ReadEmbeddings("e", []byte(text))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Embeddings{})); err != nil || diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestSlipsAreWarnedOf(t *testing.T) {
	p := mustLoad(t, Sources{Spec: moduleOf(">(dog,ears,tail)"), Images: planeImages, Text: planeText + "ears.,1,1"})
	if got := p.Warnings(); len(got) != 2 || !strings.Contains(got[0], `labelled "ears."`) || !strings.Contains(got[1], ":3: the atom names the class dog") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		Sources
		want string
	}{
		{Sources{Text: "cat,1,0\nears,1,1", Images: "dog,1,1"}, "text has no embedding for dog, tail, both (its labels are \"cat\", \"ears\")\nimages has no embedding for cat"},
		{Sources{Text: planeText + "ears,-2,0"}, "the embedding of ears is zero"},
		{Sources{Text: "cat,1,0,0"}, "concepts align"},
		{Sources{Images: "1,2\n3,4"}, "images has no labels"},
		{Sources{Images: "cat,1,2\ncat,1"}, "images:2: column 3 is empty"},
		{Sources{Images: "cat,1,2\ncat,1,2,3"}, "images:2: 4 fields"},
		{Sources{Images: archive(t, &Embeddings{Size: 2, Values: []float64{1, math.NaN()}, Labels: []string{"cat"}})}, "row 0 (from 0) holds NaN"},
		{Sources{Map: archive(t, &Embeddings{Size: 1, Values: []float64{1}, Labels: []string{"cat"}})}, "not a map"},
		{Sources{Text: "label,y,x\n" + planeText}, "the same columns in different orders"},
		{Sources{Spec: declarations}, "nothing to verify"},
		{Sources{Gamma: math.NaN()}, "give a number from 0"},
		{Sources{Gamma: -1}, "give a number from 0"},
	} {
		for field, fallback := range map[*string]string{&c.Spec: moduleOf("predict(cat) ^ hasCon(ears)"), &c.Images: planeImages, &c.Text: planeText} {
			if *field == "" {
				*field = fallback
			}
		}
		if _, err := loadContents(c.Sources); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzReadEmbeddings(f *testing.F) {
	f.Add(planeImages)
	f.Add(planeText)
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := ReadEmbeddings("e", []byte(text)); err == nil && (len(e.Values) != e.Len()*e.Size || (e.Labels != nil && len(e.Labels) != e.Len())) {
			t.Errorf("%d values and %d labels for rows of %d", len(e.Values), len(e.Labels), e.Size)
		}
	})
}
