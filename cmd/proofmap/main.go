// Proofmap proves where a neural perception system is right.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	exitCheckFailed = 1
	exitError       = 2
	exitInterrupted = 130
)

// A checkFailure is a finished command's finding that a check didn't pass.
type checkFailure string

func (f checkFailure) Error() string { return string(f) }

// commands holds each command's constructor. A command's file adds its own.
var commands []func() *cobra.Command

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use:           "proofmap",
		Short:         "Prove where a neural perception system is right",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "proofmap: interrupted")
		return exitInterrupted
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "proofmap:", err)
	if _, failed := errors.AsType[checkFailure](err); failed {
		return exitCheckFailed
	}
	return exitError
}
