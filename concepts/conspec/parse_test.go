package conspec

import (
	"os"
	"strings"
	"testing"
)

const declarations = "class cat\ncon ears con tail con v\nnetwork n rep r\n"

// text shows an expression's structure.
func text(e *Expr) string {
	parts := e.Names
	for _, arg := range e.Args {
		parts = append(parts, text(arg))
	}
	return []string{"predict", "has", ">", "not", "and", "or", "implies"}[e.Op] + "(" + strings.Join(parts, " ") + ")"
}

func TestExpressions(t *testing.T) {
	for written, want := range map[string]string{
		">(cat, ears,v)": ">(cat ears v)",
		"~hasCon(ears) ^ hasCon(v) v predict(Cat)":            "or(and(not(has(ears)) has(v)) predict(cat))",
		"hasCon(ears) v hasCon(v)^~~hasCon(TAIL)":             "or(has(ears) and(has(v) not(not(has(tail)))))",
		"~(hasCon(ears) v hasCon(v)) => >(cat,ears,tail)":     "implies(not(or(has(ears) has(v))) >(cat ears tail))",
		"hasCon(v) hasCon(v) v hasCon(v) =>>(cat,ears,v)":     "implies(and(has(v) or(has(v) has(v))) >(cat ears v))",
		"hasCon(v) => hasCon(ears) => (hasCon(v)=>hasCon(v))": "implies(has(v) implies(has(ears) implies(has(v) has(v))))",
	} {
		s, err := Parse("s", []byte(declarations+"Module m (n,cat,r) { E e ::> "+written+" # why\n}"))
		if err != nil {
			t.Fatal(err)
		}
		if c := s.Modules[0].Claims[0]; text(c.Expr) != want || c.Text != written || c.Line != 4 {
			t.Errorf("%s is read as %s, written %q on line %d", written, text(c.Expr), c.Text, c.Line)
		}
	}
}

func TestDeclarationsAndFileForms(t *testing.T) {
	const clean = "Module m (n,chat,r) {\nE e ::> predict(chat) # one\n ^ hasCon(écailles)\nE e ::> predict(chat)\n}\n" +
		"class Chat\nclass chat\ncon écailles\nnetwork n\nrep r\nimg i\nimageCon(i) = {écailles, écailles}\n(n, chat, r)\nModule m (n,chat,r) {}"
	for _, form := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r")} {
		s, err := Parse("s", []byte(form))
		if err != nil {
			t.Fatal(err)
		}
		m := s.Modules[0]
		if len(s.Classes) != 1 || len(s.Modules) != 2 || m.Class != "Chat" || m.Claims[0].Text != "predict(chat) ^ hasCon(écailles)" || m.Claims[1].Line != 4 {
			t.Errorf("%q is read as %+v", form, s)
		}
	}
}

func TestErrors(t *testing.T) {
	const module = "Module m (n,cat,r) {\nE e ::> "
	for written, want := range map[string]string{
		"klass dog":                              "s:4:1: expected class, con",
		"class":                                  "s:4:6: expected a name, got the end of the file",
		"class sports-car":                       "_ in a name",
		"imageCon(i) = {ears}":                   `s:4:10: "i" isn't declared; add the line "img i"`,
		"Module m (cat,n,r) {}":                  `add the line "network cat"`,
		module + "predict(ears) }":               `s:5:17: "ears" isn't declared; add the line "class ears"`,
		module + ">(cat,ears) }":                 `s:5:19: expected ",", got ")"`,
		module + "hasCon(v) & hasCon(v) }":       "write ^",
		module + "}":                             "s:5:9: expected predict(class)",
		module + "predict(cat)":                  `the "}" that ends m`,
		module + strings.Repeat("~(", 1_000_000): "nested past the limit",
	} {
		if _, err := Parse("s", []byte(declarations+written)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", written, err, want)
		}
	}
}

func TestPublishedSpecification(t *testing.T) {
	content, err := os.ReadFile("../../../shared/benchmarks/concepts/auto_generated.cspec")
	if err != nil {
		t.Skip("no shared benchmarks")
	}
	s, err := Parse("s", content)
	if err != nil {
		t.Fatal(err)
	}
	strengths := 0
	for _, m := range s.Modules {
		for _, c := range m.Claims {
			if c.Expr.Op == Stronger {
				strengths++
			}
		}
	}
	if len(s.Classes) != 10 || len(s.Concepts) != 18 || strengths != 548-140 {
		t.Errorf("%d classes, %d concepts and %d strength atoms", len(s.Classes), len(s.Concepts), strengths)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(declarations + "img i imageCon(i) = {v} Module m (n,cat,r) { E e ::> ~(hasCon(v) v predict(cat)) ^ >(cat,v,v) => hasCon(v) }")
	f.Fuzz(func(t *testing.T, written string) {
		s, err := Parse("s", []byte(written))
		if err != nil {
			return
		}
		for _, m := range s.Modules {
			for _, c := range m.Claims {
				c.Expr.Atoms(func(atom *Expr) {
					if m.Class == "" || atom.Names[0] == "" {
						t.Errorf("%s has an unresolved name", c.Text)
					}
				})
			}
		}
	})
}
