package main

import "proofmap/backends/reluplex"

func init() { registerBackend("reluplex", reluplex.New) }
