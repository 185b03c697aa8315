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
	if value, length, ok = shortNumber(text); ok {
		return value, length, true
	}
	if length = slices.IndexFunc(text, isSeparator); length < 0 {
		length = len(text)
	}
	value, err := strconv.ParseFloat(string(text[:length]), 64)
	return value, length, err == nil
}

var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// shortNumber reads, in one pass, the numbers that nearly all files hold. Up to
// 15 digits and a power of ten up to 1e22 are both exact in float64, so their
// product or quotient is the nearest float to the decimal.
func shortNumber(text []byte) (value float64, length int, ok bool) {
	sign, start := readSign(text, 0)
	digits, at := readDigits(text, start, 0)
	count, exponent := at-start, 0
	if at < len(text) && text[at] == '.' {
		point := at + 1
		digits, at = readDigits(text, point, digits)
		count, exponent = count+at-point, point-at
	}
	if at < len(text) && text[at]|0x20 == 'e' {
		direction, first := readSign(text, at+1)
		var power int64
		if power, at = readDigits(text, first, 0); at == first || at > first+3 {
			return 0, 0, false
		}
		exponent += direction * int(power)
	}
	switch {
	case count == 0 || count > 15 || exponent < -22 || exponent > 22 || at < len(text) && !isSeparator(text[at]):
		return 0, 0, false
	case exponent < 0:
		return float64(sign) * float64(digits) / powersOfTen[-exponent], at, true
	}
	return float64(sign) * float64(digits) * powersOfTen[exponent], at, true
}

// readSign has no branch on the sign, which a processor can't predict.
func readSign(text []byte, at int) (sign, next int) {
	var minus, plus int
	if at < len(text) {
		c := text[at]
		if c == '-' {
			minus = 1
		}
		if c == '+' {
			plus = 1
		}
	}
	return 1 - 2*minus, at + minus + plus
}

func readDigits(text []byte, at int, value int64) (int64, int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		value = 10*value + int64(text[at]-'0')
	}
	return value, at
}
