package reluplex

import (
	"fmt"
	"os"
	"testing"

	"proofmap/inputs"
	"proofmap/nn/modelfile"
	"proofmap/query"
	"proofmap/smtlib/vnnlib"
)

const acasFolder = "../../../shared/benchmarks/acasxu"

// acasTask loads a property of a network, such as "2_7".
func acasTask(t testing.TB, network string, property int) query.Task {
	t.Helper()
	if _, err := os.Stat(acasFolder); err != nil {
		t.Skip("no ../shared/benchmarks/acasxu")
	}
	files := inputs.Open(acasFolder)
	model, err := modelfile.Load(files, "onnx/ACASXU_run2a_"+network+"_batch_2000.onnx", nil)
	if err != nil {
		t.Fatal(err)
	}
	problem, err := vnnlib.Load(files, model, fmt.Sprintf("vnnlib/prop_%d.vnnlib", property))
	if err != nil {
		t.Fatal(err)
	}
	return problem.Task(0)
}

func TestACASXu(t *testing.T) {
	for _, c := range []struct {
		network  string
		property int
		want     query.Verdict
	}{
		{"1_1", 3, query.Proved},
		{"1_1", 4, query.Proved},
		{"1_7", 3, query.Violated},
		{"1_2", 2, query.Violated},
		{"5_3", 2, query.Violated},
	} {
		if got := decide(t, New(nil), acasTask(t, c.network, c.property)).Verdict; got != c.want {
			t.Errorf("property %d of network %s is %v, want %v", c.property, c.network, got, c.want)
		}
	}
}
