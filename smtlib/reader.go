package smtlib

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxDepth limits the nesting of a parsed term. It is far above what tools
// write, and lets callers walk a term by recursion.
const MaxDepth = 10_000

// maxAtom limits one atom or string, in bytes. The longest float64 has about
// 1,100 digits, and a solver's exact values some tens of thousands.
const maxAtom = 1 << 20

// An Error is a fault at a place in a text. It prints as "line:column: message".
type Error struct {
	Pos     Position
	Message string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

// Errorf returns an [*Error] at the place where t starts.
func (t Term) Errorf(format string, args ...any) error {
	return &Error{t.Pos, fmt.Sprintf(format, args...)}
}

// A Reader parses terms from UTF-8 text. It skips comments, and takes any run of
// characters between delimiters for an atom, so -1e-3 is one.
type Reader struct {
	in      *bufio.Reader
	pos     Position // of the next byte
	text    []byte   // the atom being read
	pending []Term   // the items of the open lists
}

// NewReader returns a reader of the text in r.
func NewReader(r io.Reader) *Reader {
	return &Reader{in: bufio.NewReader(r), pos: Position{1, 1}}
}

// Parse returns all the terms of a text.
func Parse(text string) ([]Term, error) {
	var terms []Term
	for r := NewReader(strings.NewReader(text)); ; {
		t, err := r.Next()
		if errors.Is(err, io.EOF) {
			return terms, nil
		} else if err != nil {
			return terms, err
		}
		terms = append(terms, t)
	}
}

// Next returns the next term, or io.EOF after the last. A fault in the text is
// an [*Error]. It waits for no input past the end of a list, or the delimiter
// after an atom, so it can follow a running solver.
func (r *Reader) Next() (Term, error) { return r.term(0) }

func (r *Reader) term(depth int) (Term, error) {
	c, err := r.skipBlanks()
	if err != nil {
		return Term{}, err
	}
	t := Term{Pos: r.pos}
	switch c {
	case ')':
		return t, t.Errorf(`this ")" closes nothing`)
	case '(':
		return r.list(t, depth+1)
	case '"':
		t.Kind = String
		return r.quoted(t, c)
	case '|':
		return r.quoted(t, c)
	}
	for r.text = r.text[:0]; err == nil && !delimits(c); c, err = r.peek() {
		if err := r.keep(t, c); err != nil {
			return t, err
		}
	}
	if t.Text = string(r.text); errors.Is(err, io.EOF) {
		return t, nil
	}
	return t, err
}

func (r *Reader) list(t Term, depth int) (Term, error) {
	if depth > MaxDepth {
		return t, t.Errorf("the nesting is past the limit of %d levels", MaxDepth)
	}
	r.advance('(')
	first := len(r.pending)
	defer func() { r.pending = r.pending[:first] }()
	for {
		c, err := r.skipBlanks()
		if err != nil {
			return t, unclosed(t, '(', err)
		}
		if c == ')' {
			r.advance(c)
			t.Kind, t.Items = List, append([]Term(nil), r.pending[first:]...)
			return t, nil
		}
		item, err := r.term(depth)
		if err != nil {
			return t, err
		}
		r.pending = append(r.pending, item)
	}
}

// quoted reads a string, in which "" stands for a quote, or a symbol in bars.
func (r *Reader) quoted(t Term, mark byte) (Term, error) {
	r.advance(mark)
	for r.text = r.text[:0]; ; {
		c, err := r.peek()
		if err != nil {
			return t, unclosed(t, mark, err)
		}
		if c == mark {
			if r.advance(c); mark == '|' || !r.at('"') {
				t.Text = string(r.text)
				return t, nil
			}
		}
		if err := r.keep(t, c); err != nil {
			return t, err
		}
	}
}

func unclosed(t Term, mark byte, err error) error {
	if errors.Is(err, io.EOF) {
		return t.Errorf("this %c is never closed", mark)
	}
	return err
}

// skipBlanks passes white space and comments, and returns the byte after them.
func (r *Reader) skipBlanks() (byte, error) {
	for comment := false; ; {
		c, err := r.peek()
		comment = c == ';' || (comment && c != '\n' && c != '\r')
		if err != nil || (!comment && !blank(c)) {
			return c, err
		}
		r.advance(c)
	}
}

func (r *Reader) peek() (byte, error) {
	c, err := r.in.ReadByte()
	if err != nil {
		return 0, err
	}
	return c, r.in.UnreadByte()
}

func (r *Reader) at(c byte) bool {
	next, err := r.peek()
	return err == nil && next == c
}

// advance passes c, which peek has just returned.
func (r *Reader) advance(c byte) {
	_, _ = r.in.ReadByte()
	switch {
	case c == '\n' || (c == '\r' && !r.at('\n')):
		r.pos = Position{r.pos.Line + 1, 1}
	case c&0xC0 != 0x80: // not the continuation of a character
		r.pos.Column++
	}
}

// keep passes c and adds it to the text of t.
func (r *Reader) keep(t Term, c byte) error {
	if len(r.text) == maxAtom {
		return t.Errorf("a word is past the limit of %d bytes", maxAtom)
	}
	r.text = append(r.text, c)
	r.advance(c)
	return nil
}

func blank(c byte) bool { return c == ' ' || ('\t' <= c && c <= '\r') }

func delimits(c byte) bool {
	return blank(c) || c == '(' || c == ')' || c == ';' || c == '"' || c == '|'
}
