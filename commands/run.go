// Package commands is cotenant's command line: its flags and its output.
package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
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

// A spec is one command, as it is declared.
type spec struct {
	name, args, usage string
	about, example    string
	least, most       int  // operands; a negative most is no limit
	wraps             bool // what follows -- is a program to run
	flags             []cli.Flag
	run               func() error
	sub               []*cli.Command
}

func (c *call) command(category string, s spec) *cli.Command {
	command := &cli.Command{
		Name: s.name, Category: category, Usage: s.usage, ArgsUsage: s.args, Subcommands: s.sub, HideHelpCommand: true,
		Description: strings.TrimSpace(s.about + "\n\nExample:\n  " + strings.ReplaceAll(s.example, "\n", "\n  ")),
		Flags: append(s.flags,
			textFlag("C", "run as if started in `DIR`"), textFlag("as", "act as `WRITER`"),
			textFlag("timeout", "wait at most `DURATION` for locks and writers"), boolFlag("json", "print JSON")),
		OnUsageError: func(_ *cli.Context, err error, _ bool) error { return failure.New(failure.Usage, "%w", err) },
	}
	command.Action = func(ctx *cli.Context) (err error) {
		c.Context, c.ctx = ctx, ctx.Context
		if !s.wraps {
			c.args, c.wrapped = append(c.args, c.wrapped...), nil
		}
		if len(c.args) < s.least || s.most >= 0 && len(c.args) > s.most {
			return failure.New(failure.Usage, "usage: %s %s", ctx.Command.HelpName, s.args).Fix("for example: %s", strings.SplitN(s.example, "\n", 2)[0])
		}
		c.caller = workspace.Caller{Dir: ctx.String("C"), Writer: ctx.String("as"), Messages: c.stderr}
		if ctx.IsSet("timeout") {
			if c.caller.Timeout, err = c.duration("timeout", 0); err != nil {
				return err
			}
			c.caller.Timeout = cmp.Or(c.caller.Timeout, -1)
		}
		return s.run()
	}
	return command
}

func textFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Aliases: aliases}
}

func boolFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Aliases: aliases, DisableDefaultText: true}
}

// sweepFlag accepts git's way of asking for a sweep, so that the refusal can list the files.
func sweepFlag(aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: "all", Aliases: aliases, Hidden: true}
}

func (c *call) report(err error) {
	problem := failure.From(err)
	if c.json && !errors.Is(err, failure.ErrReported) {
		type body struct {
			Code   failure.Code `json:"code"`
			Reason string       `json:"reason"`
			Fix    string       `json:"fix"`
			Detail string       `json:"detail,omitempty"`
		}
		fix := cmp.Or(strings.Join(problem.Fixes, "\n"), "deal with the cause, then run the command again")
		_ = c.printJSON(struct { // the exit status still tells
			Error body `json:"error"`
		}{body{problem.Code, problem.Reason, fix, problem.Detail}})
		return
	}
	if errors.Is(err, failure.ErrReported) {
		return
	}
	message := "cotenant: error: " + problem.Reason + "\n" + problem.Detail
	for _, fix := range problem.Fixes {
		message += "cotenant: hint: " + fix + "\n"
	}
	fmt.Fprint(c.stderr, text.Block(message))
}

func (c *call) printJSON(value any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON allows these bare, but it is often printed to a terminal.
	for _, r := range encoded.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(c.stdout, safe.String())
	return err
}
