package main

import (
	"proofmap/backends"
	"proofmap/backends/vnntool"
)

func init() {
	toolDialects[vnntool.Dialect] = func(name string, command []string, memory int64) (backends.Backend, error) {
		return vnntool.New(name, command, memory)
	}
}
