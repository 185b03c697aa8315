// Proofmap proves where a neural perception system is right.
package main

import (
	"errors"
	"fmt"
	"os"

	"proofmap"
	"proofmap/internal/memory"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	exitCheckFailed = 1
	exitError       = 2
	exitInterrupted = 130
)

// commands holds each command's constructor. A command's file adds its own.
var commands []func() *cobra.Command

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, release := catchInterrupts()
	defer release()
	proofmap.LimitMemory(0)
	memory.DelayCollection()

	root := &cobra.Command{
		Use:           "proofmap",
		Short:         "Prove where a neural perception system is right",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	addIdentity(root)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if ctx.Err() != nil {
		return interrupted()
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "proofmap:", err)
	if _, failed := errors.AsType[proofmap.Failure](err); failed {
		return exitCheckFailed
	}
	return exitError
}
