package conspec

import (
	"fmt"
	"slices"
	"strings"

	"proofmap/inputs"
)

// Limits far past any written or generated specification.
const (
	maxSize  = 32 << 20
	maxDepth = 200
)

// Parse reads a specification. Path is the file's name, for messages. Names
// match in any letter case, and may be declared again or after their use.
func Parse(path string, content []byte) (*Spec, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("%s: %d bytes is past the limit of %d", path, len(content), maxSize)
	}
	text, err := inputs.Text(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &parser{path: path, declared: map[symbol]string{}}
	p.scanner = scanner{rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), line: 1, column: 1}
	for p.next(); p.token.text != ""; {
		p.element()
	}
	for _, u := range p.uses {
		if *u.name = p.declared[symbol{u.kind, strings.ToLower(u.at.text)}]; *u.name == "" {
			p.failAt(u.at, "%s isn't declared; add the line \"%s %s\"", u.at, u.kind, u.at.text)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	for _, module := range p.modules {
		p.spec.Modules = append(p.spec.Modules, *module)
	}
	return &p.spec, nil
}

// A symbol is a name in lower case, and the keyword that declares it.
type symbol struct{ kind, name string }

// A use is a name to fill in once all declarations are known.
type use struct {
	kind string
	at   token
	name *string
}

// A parser keeps its first error, and sees only the end of the file after it.
type parser struct {
	path     string
	scanner  scanner
	token    token
	written  strings.Builder // the tokens passed since the claim began
	depth    int
	spec     Spec
	modules  []*Module
	declared map[symbol]string
	uses     []use
	err      error
}

func (p *parser) failAt(t token, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{p.path, t.line, t.column, fmt.Sprintf(format, args...)}
	}
	p.token, p.scanner.rest = token{}, ""
}

func (p *parser) expected(what string) {
	advice := map[string]string{
		"&": "^", "and": "^", "∧": "^", "|": "v", "or": "v", "∨": "v", "!": "~", "not": "~", "¬": "~",
		"-": "=> to imply, and _ in a name", "→": "=>", "⇒": "=>", "<": ">(class, stronger, weaker)", "/": "# to start a comment",
	}[strings.ToLower(p.token.text)]
	if advice != "" {
		advice = "; write " + advice
	}
	p.failAt(p.token, "expected %s, got %s%s", what, p.token, advice)
}

func (p *parser) next() token {
	passed := p.token
	p.written.WriteString(passed.gap + passed.text)
	p.token = p.scanner.scan()
	return passed
}

func (p *parser) accept(text string) bool {
	found := p.token.is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(fmt.Sprintf("%q", text))
	}
}

func (p *parser) name() token {
	if !p.token.isName() {
		p.expected("a name")
	}
	return p.next()
}

// reference reads a name that the keyword kind must declare.
func (p *parser) reference(kind string, name *string) {
	p.uses = append(p.uses, use{kind, p.name(), name})
}

// references reads "(a, b, …)", a name of each kind.
func (p *parser) references(kinds ...string) []string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		p.expect([]string{"(", ","}[min(i, 1)])
		p.reference(kind, &names[i])
	}
	p.expect(")")
	return names
}

func (p *parser) element() {
	switch kind := strings.ToLower(p.token.text); {
	case slices.Contains([]string{"class", "con", "network", "rep", "img"}, kind):
		p.next()
		p.declare(kind, p.name().text)
	case p.accept("imageCon"):
		p.references("img")
		p.expect("=")
		p.expect("{")
		for more := !p.token.is("}"); more; more = p.accept(",") {
			p.reference("con", new(string))
		}
		p.expect("}")
	case p.token.is("("):
		p.references("network", "class", "rep")
	case p.accept("Module"):
		p.module()
	default:
		p.expected("class, con, network, rep, img, imageCon or Module")
	}
}

func (p *parser) declare(kind, name string) {
	key := symbol{kind, strings.ToLower(name)}
	if p.declared[key] != "" {
		return
	}
	switch p.declared[key] = name; kind {
	case "class":
		p.spec.Classes = append(p.spec.Classes, name)
	case "con":
		p.spec.Concepts = append(p.spec.Concepts, name)
	}
}

func (p *parser) module() {
	module := &Module{Name: p.name().text}
	p.modules = append(p.modules, module)
	p.references("network", "class", "rep")
	p.uses[len(p.uses)-2].name = &module.Class
	p.expect("{")
	for p.accept("E") {
		name := p.name()
		p.expect("::>")
		p.written.Reset()
		expr := p.implication()
		module.Claims = append(module.Claims, Claim{name.text, strings.TrimSpace(p.written.String()), name.line, expr})
	}
	if !p.accept("}") {
		p.expected(`an operator, "E NAME ::>" or the "}" that ends ` + module.Name)
	}
}

func (p *parser) implication() *Expr {
	left := p.sequence()
	if !p.accept("=>") {
		return left
	}
	return &Expr{Op: Implies, Args: []*Expr{left, p.nested(p.implication)}}
}

// sequence reads expressions that stand side by side, which must all hold.
func (p *parser) sequence() *Expr {
	return operands(And, p.disjunction, func() bool {
		return slices.ContainsFunc([]string{"~", "(", ">", "predict", "hasCon"}, p.token.is)
	})
}

func (p *parser) disjunction() *Expr {
	return operands(Or, p.conjunction, func() bool { return p.accept("v") })
}

func (p *parser) conjunction() *Expr {
	return operands(And, p.unary, func() bool { return p.accept("^") })
}

func operands(op Op, operand func() *Expr, more func() bool) *Expr {
	args := []*Expr{operand()}
	for more() {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return &Expr{Op: op, Args: args}
}

func (p *parser) nested(parse func() *Expr) *Expr {
	if p.depth++; p.depth > maxDepth {
		p.failAt(p.token, "the expression is nested past the limit of %d levels", maxDepth)
	}
	expr := parse()
	p.depth--
	return expr
}

func (p *parser) unary() *Expr {
	switch {
	case p.accept("~"):
		return &Expr{Op: Not, Args: []*Expr{p.nested(p.unary)}}
	case p.accept("("):
		expr := p.nested(p.implication)
		p.expect(")")
		return expr
	case p.accept("predict"):
		return &Expr{Op: Predict, Names: p.references("class")}
	case p.accept("hasCon"):
		return &Expr{Op: HasCon, Names: p.references("con")}
	case p.accept(">"):
		return &Expr{Op: Stronger, Names: p.references("class", "con", "con")}
	}
	p.expected("predict(class), hasCon(concept) or >(class, stronger, weaker)")
	return nil
}
