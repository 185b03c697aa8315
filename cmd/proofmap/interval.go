package main

import "proofmap/backends/interval"

func init() { registerBackend("interval", interval.New) }
