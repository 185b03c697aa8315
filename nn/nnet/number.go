package nnet

import (
	"slices"
	"strconv"
)

func isSeparator(c byte) bool { return c == ',' || c == ' ' || c == '\t' || c == '\r' }

func skipSeparators(text []byte) []byte {
	for len(text) > 0 && isSeparator(text[0]) {
		text = text[1:]
	}
	return text
}

// number reads the field at the start of text as its nearest float64.
func number(text []byte) (value float64, length int, ok bool) {
	if length = slices.IndexFunc(text, isSeparator); length < 0 {
		length = len(text)
	}
	value, err := strconv.ParseFloat(string(text[:length]), 64)
	return value, length, err == nil
}
