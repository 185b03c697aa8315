// Package smtlib reads and writes SMT-LIB text.
//
// Everything in that language is an s-expression, here a [Term]. A [Reader]
// parses terms and a [Printer] writes them, one at a time, so that neither holds
// a whole script. Numbers are exact in both directions.
package smtlib

import (
	"fmt"
	"slices"
)

// Kind says what a term is.
type Kind uint8

// The kinds of term.
const (
	Atom   Kind = iota // a symbol, keyword or number
	String             // a literal in double quotes
	List
)

// A Position is a place in a text. Lines and columns count from 1.
type Position struct{ Line, Column int32 }

func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Line, p.Column) }

// A Term is an s-expression. Its items may be shared, and never change.
type Term struct {
	Kind  Kind
	Pos   Position // where a parsed term starts
	Text  string   // Atom and String, without bars, quotes or escapes
	Items []Term   // List
}

// Symbol returns the atom with the given text.
func Symbol(name string) Term { return Term{Text: name} }

// Quote returns the string literal with the given text.
func Quote(text string) Term { return Term{Kind: String, Text: text} }

// Group returns the list of items.
func Group(items ...Term) Term { return Term{Kind: List, Items: items} }

// Call returns (head args...).
func Call(head string, args ...Term) Term {
	items := make([]Term, 0, len(args)+1)
	return Group(append(append(items, Symbol(head)), args...)...)
}

// Is reports whether t is the atom with the given text.
func (t Term) Is(text string) bool { return t.Kind == Atom && t.Text == text }

// Head returns the atom that a list starts with, or "" for any other term.
func (t Term) Head() string {
	if len(t.Items) == 0 || t.Items[0].Kind != Atom {
		return ""
	}
	return t.Items[0].Text
}

// Args returns the items of a list after the first.
func (t Term) Args() []Term { return t.Items[min(1, len(t.Items)):] }

// Equal reports whether two terms are the same, wherever they were written.
func (t Term) Equal(u Term) bool {
	return t.Kind == u.Kind && t.Text == u.Text && slices.EqualFunc(t.Items, u.Items, Term.Equal)
}
