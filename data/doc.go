// Package data reads and writes the files that hold users' numbers: NumPy
// arrays and archives, tables as spreadsheets save them, and sets of labelled
// images.
package data
