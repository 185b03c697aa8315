// Package examples holds the specs and networks that "proofmap init" writes.
package examples

import "embed"

// Files has a folder for each example.
//
//go:embed lane lane-broken relu robustness
var Files embed.FS
