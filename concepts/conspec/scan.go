package conspec

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a name, a symbol, or with no text the end of the file.
type token struct {
	text         string
	line, column int
	gap          string // before it: its spaces, or one space for a line break
}

// IsNameRune reports whether a name may hold r.
func IsNameRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (t token) isName() bool {
	first, _ := utf8.DecodeRuneInString(t.text)
	return IsNameRune(first)
}

// is compares with a symbol, or with a keyword in any letter case.
func (t token) is(text string) bool { return strings.EqualFold(t.text, text) }

func (t token) String() string {
	if t.text == "" {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// A scanner cuts text, whose lines end in \n, into tokens.
type scanner struct {
	rest         string
	line, column int
}

func (s *scanner) scan() token {
	gap := s.take(isSpace)
	for strings.HasPrefix(s.rest, "#") || strings.HasPrefix(s.rest, "\n") {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line, s.column, gap = s.line+1, 1, " "
		s.take(isSpace)
	}
	t := token{line: s.line, column: s.column, gap: gap}
	if t.text = s.take(IsNameRune); t.text != "" {
		return t
	}
	_, size := utf8.DecodeRuneInString(s.rest)
	for _, symbol := range []string{"::>", "=>"} {
		if strings.HasPrefix(s.rest, symbol) {
			size = len(symbol)
		}
	}
	t.text = s.advance(size)
	return t
}

func isSpace(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

func (s *scanner) take(accept func(rune) bool) string {
	return s.advance(len(s.rest) - len(strings.TrimLeftFunc(s.rest, accept)))
}

func (s *scanner) advance(size int) string {
	text := s.rest[:size]
	s.rest, s.column = s.rest[size:], s.column+utf8.RuneCountInString(text)
	return text
}
