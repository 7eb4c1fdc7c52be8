// Package commands is cotenant's command line: its flags and its output.
package commands

import (
	"context"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/failure"
)

// Run runs one command line, without the program's name, and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// An agent's hook is the hottest path, and must not exit 2 on a mistyped flag.
	if len(args) == 2 && args[0] == "hook" && slices.Contains(hooks.Agents(), args[1]) {
		hooks.RunAgent(context.Background(), hooks.Caller{}, args[1], stdin, stdout)
		return 0
	}
	c := &call{stdin: stdin, stdout: stdout, stderr: stderr}
	app := c.app()
	arranged, err := c.arrange(app, args)
	if err == nil {
		err = app.Run(append([]string{"cotenant"}, arranged...))
	}
	if err == nil {
		return 0
	}
	c.report(err)
	if at := slices.Index(args, "hook"); at >= 0 && at+1 < len(args) && slices.Contains(hooks.Agents(), args[at+1]) && failure.Is(err, failure.Usage) {
		return 0
	}
	return int(failure.From(err).Code)
}

func (c *call) app() *cli.App {
	app := &cli.App{
		Name: "cotenant", HelpName: "cotenant", Usage: "keep one git checkout safe while many writers use it",
		Reader: c.stdin, Writer: c.stdout, ErrWriter: c.stderr, HideVersion: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		DisableSliceFlagSeparator: true,
		Flags:                     []cli.Flag{&cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}},
		Commands:                  slices.Concat(c.provenanceCommands(), c.stagingCommands(), c.fileCommands(), c.undoCommands(), c.setupCommands()),
		Description: "Every command takes -C DIR, --as WRITER, --timeout DURATION and --json.\n" +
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
