package smt

import (
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofmap/query"
)

func TestReplies(t *testing.T) {
	task := taskOf(t, "prove: x + y < 1.5")
	const noModel = "(error \"line 8 column 14: model is not available\")\n"
	for _, c := range []struct {
		reply  string
		want   query.Verdict
		reason string
	}{
		{"unsat\n", query.Proved, ""},
		{"unsat", query.Proved, ""},
		{"\ufeffunsupported\r\n unsat \r\n" + noModel, query.Proved, ""},
		{"\xff\xfeu\x00n\x00s\x00a\x00t\x00\r\x00\n\x00", query.Proved, ""},
		{"unsat\n(error \"Cannot get value unless after a SAT or UNKNOWN response.\")\n", query.Proved, ""},
		{"sat\n((x0 1.0)\n (x1 (/ 3.0 4.0)))\n", query.Violated, ""},
		{"sat\n(model (define-fun x0 () Real 1) (define-fun x1 () Real (- (/ (- 3) 4))))", query.Violated, ""},
		{"sat\n((x0 1.0) (x1 (root-obj (+ (^ x 2) (- 2)) 2)))\n", query.Violated, ""},
		{"delta-sat with delta = 1e-05\nx0 : [0.99, 1.0000000000000002]\nx1 : [-0, 1.7976931348623157e+308]\n", query.Violated, ""},

		{"", query.Unknown, "no answer"},
		{"unsatisfied\n", query.Unknown, "no answer: unsatisfied"},
		{"unknown\n" + noModel, query.Unknown, "answered unknown"},
		{"timeout\n", query.Unknown, query.ReasonTimeout},
		{"sat\n", query.Unknown, "no model"},
		{"unsat\nsat\n", query.Unknown, "more than one"},
		{"(error \"unknown constant\")\nunsat\n", query.Unknown, "unknown constant"},
		{"(error \"unknown constant\")\nsat\n((x0 1.0) (x1 1.0))", query.Unknown, "unknown constant"},
		{"(error \"expected\nunsat\nfor the model\")\n", query.Unknown, "expected"},
		{"unsat\n(error \"out of memory\")\n", query.Unknown, "out of memory"},
		{"unsat\n" + noModel + noModel, query.Unknown, "printed an error"},
	} {
		answer := ReadReply([]byte(c.reply)).Answer(task)
		if answer.Verdict != c.want || !strings.Contains(answer.Reason, c.reason) || answer.Proof != nil {
			t.Errorf("%q gives %v (%s), want %v (%s)", c.reply, answer.Verdict, answer.Reason, c.want, c.reason)
		}
	}
}

func TestModelsAreConfirmed(t *testing.T) {
	answer := ReadReply([]byte("sat\n((x0 5.0) (x1 5.0))")).Answer(taskOf(t, "prove: x + y < 3"))
	if answer.Verdict != query.Unknown || answer.Reason != ReasonSpurious {
		t.Errorf("a model outside the box gives %v (%s)", answer.Verdict, answer.Reason)
	}
	answer = ReadReply([]byte("sat\n((x0 (/ 1 3)) (x1 0.0))")).Answer(taskOf(t, "prove: abs(3*x - 1) > 0"))
	if answer.Verdict != query.Violated || answer.Witness[0].Cmp(big.NewRat(1, 3)) != 0 {
		t.Errorf("a model that no float is gives %v at %v", answer.Verdict, answer.Witness)
	}
}

// TestSharedReplies reads what several versions of the solvers printed.
func TestSharedReplies(t *testing.T) {
	const dir = "../../../shared/solvers/replies"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("needs ../shared")
	}
	for pattern, want := range map[string]Status{
		"net_unsat.*": Unsat, "get_model_after_unsat.*": Unsat, "get_value_after_unsat.*": Unsat,
		"net_delta_sat.*": DeltaSat, "model_shapes.*": DeltaSat, "portable_relu.[cz]*": Sat, "irrational_model.z*": Sat,
		"undeclared_symbol.*": Failed, "chained_comparison.*": Failed, "big_integer.*": Failed, "exp_bound.z*": Failed,
	} {
		files, _ := filepath.Glob(filepath.Join(dir, pattern+"txt"))
		if len(files) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, file := range files {
			record, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			_, output, _ := strings.Cut(strings.Replace(string(record), "--- stderr\n", "", 1), "--- stdout\n")
			if reply := ReadReply([]byte(output)); reply.Status != want {
				t.Errorf("%s: status %d (%s), want %d", file, reply.Status, reply.Reason, want)
			}
		}
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add([]byte("sat\n((x0 (/ 1 3)) (x1 (- 0.5)))"))
	f.Add([]byte("delta-sat with delta = 0.001\nx0 : [0.5, 1e+3]\n"))
	task := taskOf(f, "prove: x + y < 3")
	f.Fuzz(func(t *testing.T, output []byte) {
		if answer := ReadReply(output).Answer(task); answer.Verdict == query.Violated {
			t.Errorf("a true claim is violated at %v", answer.Witness)
		}
	})
}
