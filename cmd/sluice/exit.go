package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sluice/mapping"
)

// Exit statuses.
const (
	exitFine   = 0
	exitFailed = 1
	exitUsage  = 2
)

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// usageError is a fault in the command line or the configuration.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// execute runs the command that args name, prints its error, and returns the exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	// cobra's own errors have no type. They are the ones that come before this hook.
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitFine
	case !parsed:
		err = usageErrorf("%s\nsee `%s --help`", strings.TrimSpace(err.Error()), cmd.CommandPath())
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	if !errors.Is(err, errReported) {
		_, _ = fmt.Fprintln(a.stderr, "sluice:", strings.ReplaceAll(err.Error(), "\n", "\n        "))
	}
	if errors.As(err, new(usageError)) || errors.As(err, new(*mapping.DefinitionError)) {
		return exitUsage
	}
	return exitFailed
}
