// Package conspec reads ConSpec, a language for claims about the concepts that a
// classifier relies on (Mangal et al., arXiv 2403.19837, in the text form of
// K. Thangaraj's thesis tool).
package conspec

import "fmt"

// A Spec is a parsed file. Every name in it is spelled as first declared.
type Spec struct {
	Classes, Concepts []string
	Modules           []Module
}

// A Module holds claims about the images of one class.
type Module struct {
	Name, Class string
	Claims      []Claim
}

// A Claim is one "E NAME ::> …" of a module.
type Claim struct {
	Name string
	Text string // as written, on one line
	Line int
	Expr *Expr
}

// Op says what an expression is.
type Op uint8

// The expressions, with the names that each atom holds.
const (
	Predict  Op = iota // class
	HasCon             // concept
	Stronger           // class, stronger concept, weaker concept
	Not
	And
	Or
	Implies
)

// An Expr is an atom with its names, or an operator with its arguments.
type Expr struct {
	Op    Op
	Names []string
	Args  []*Expr
}

// Atoms calls visit for each atom, from left to right.
func (e *Expr) Atoms(visit func(atom *Expr)) {
	if e.Op <= Stronger {
		visit(e)
	}
	for _, arg := range e.Args {
		arg.Atoms(visit)
	}
}

// An Error is a fault at a place in a file.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}
