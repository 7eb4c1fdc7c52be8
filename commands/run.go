// Package commands is cotenant's command line: its flags and its output.
package commands

import (
	"context"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// Run runs one command line, without the program's name, and returns its exit status.
// Run is for a program's main function: while a wrapped command is running, the process's signals go to that command.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx := proc.ForwardingSignals(context.Background())
	status, _ := RunContext(ctx, args, stdin, stdout, stderr) // the error has been printed
	return status
}

// RunContext is Run for a program that handles its own signals. Ending ctx ends any wait, and stops a wrapped command.
// The error is the failure that was printed, if any, which errors.As reads as a *refusal.Error.
func RunContext(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	// An agent's hook is the hottest path, and must not exit 2 on a mistyped flag.
	if len(args) == 2 && args[0] == "hook" && slices.Contains(hooks.Agents(), args[1]) {
		hooks.RunAgent(ctx, hooks.Caller{}, args[1], stdin, stdout)
		return 0, nil
	}
	c := &call{stdin: stdin, stdout: stdout, stderr: stderr}
	app := c.app()
	arranged, err := c.arrange(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{"cotenant"}, arranged...))
	}
	if err == nil {
		return 0, nil
	}
	c.report(err)
	problem := failure.From(err)
	at := slices.Index(args, "hook")
	isAgentsHook := at >= 0 && at+1 < len(args) && slices.Contains(hooks.Agents(), args[at+1])
	if isAgentsHook && problem.Code == failure.Usage {
		return 0, problem
	}
	return int(problem.Code), problem
}

func (c *call) app() *cli.App {
	app := &cli.App{
		Name: "cotenant", HelpName: "cotenant", Usage: "keep one git checkout safe while many writers use it",
		Reader: c.stdin, Writer: c.stdout, ErrWriter: c.stderr, HideVersion: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{&cli.BoolFlag{
			Name: "version", Usage: "print the version", DisableDefaultText: true,
		}},
		Commands: slices.Concat(
			c.provenanceCommands(), c.stagingCommands(), c.fileCommands(), c.undoCommands(), c.setupCommands(),
		),
		Description: "Every command takes -C DIR, --as WRITER, --timeout DURATION and --json, " +
			"and --full to show the diffs of a refusal whole.\n" +
			"Exit status: 0 done, 1 error, 2 usage, 3 refused, 4 conflict, 5 busy, 6 corrupt.\n\n" +
			"Example:\n  cotenant status",
	}
	app.Action = func(ctx *cli.Context) error {
		if ctx.Bool("version") {
			return c.printVersion()
		}
		return cli.ShowAppHelp(ctx)
	}
	return app
}
