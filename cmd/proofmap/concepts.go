package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"proofmap/concepts/ontology"
	"proofmap/inputs"
)

func init() { commands = append(commands, newConceptsCommand) }

func newConceptsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "concepts",
		Short: "Verify claims about the concepts that a classifier relies on",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newConceptsGenerateCommand(), newConceptsVerifyCommand(), newConceptsAlignCommand())
	return cmd
}

func newConceptsGenerateCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "generate ONTOLOGY",
		Short:   "Print the ConSpec of an OWL ontology, in RDF/XML or Turtle",
		Example: "  proofmap concepts generate vehicles.ttl > vehicles.cspec",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := inputs.Open("").Read(args[0])
			if err != nil {
				return err
			}
			o, err := ontology.Parse(args[0], content)
			if err != nil {
				return err
			}
			for _, note := range o.Notes {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", args[0], note)
			}
			return o.WriteSpec(cmd.OutOrStdout())
		},
	}
}
