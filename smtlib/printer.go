package smtlib

import (
	"bufio"
	"io"
	"strings"
	"unicode"
)

// A Printer writes a script, a command to a line. Flush reports its first error.
type Printer struct {
	out  *bufio.Writer
	line []byte
	err  error
}

// NewPrinter returns a printer that writes to w.
func NewPrinter(w io.Writer) *Printer { return &Printer{out: bufio.NewWriterSize(w, 1<<14)} }

// Print writes a term and ends the line.
func (p *Printer) Print(t Term) {
	p.line = append(t.appendTo(p.line[:0]), '\n')
	_, p.err = p.out.Write(p.line)
}

// Open starts a list that is too long to hold, with its first items. The others
// are printed one by one.
func (p *Printer) Open(items ...Term) {
	p.line = Group(items...).appendTo(p.line[:0])
	p.line[len(p.line)-1] = '\n'
	_, p.err = p.out.Write(p.line)
}

// Close ends as many open lists.
func (p *Printer) Close(lists int) { _, p.err = p.out.WriteString(strings.Repeat(")", lists) + "\n") }

// Comment writes any text so that no solver reads it as a command.
func (p *Printer) Comment(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		_, _ = p.out.WriteString(strings.TrimRight("; "+printable(line), " ") + "\n")
	}
}

func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, line)
}

// Err returns the error of a write that has failed, so that a caller can stop early.
func (p *Printer) Err() error { return p.err }

// Flush writes what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }

// String returns the term's text on one line. An atom must hold no "|", which
// SMT-LIB can't write.
func (t Term) String() string { return string(t.appendTo(nil)) }

func (t Term) appendTo(dst []byte) []byte {
	switch {
	case t.Kind == List:
		dst = append(dst, '(')
		for i := range t.Items {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = t.Items[i].appendTo(dst)
		}
		return append(dst, ')')
	case t.Kind == String:
		return append(dst, `"`+strings.ReplaceAll(t.Text, `"`, `""`)+`"`...)
	case needsBars(t.Text):
		return append(dst, "|"+t.Text+"|"...)
	}
	return append(dst, t.Text...)
}

func needsBars(atom string) bool {
	for i := range len(atom) {
		if c := atom[i]; (c < '*' || c > '9') && (delimits(c) || c > '~') {
			return true
		}
	}
	return atom == ""
}
