package commands

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/commands/internal/ui"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) provenanceCommands() []*cli.Command {
	const category = "1. whose is it"
	return []*cli.Command{
		c.command(category, spec{
			name: "status", usage: "show uncommitted paths by whose they are", run: c.status,
			about:   "With many writers it fits the screen, a row for each. With --full it shows every path.",
			flags:   []cli.Flag{boolFlag("watch", "keep the view up to date until interrupted")},
			example: "cotenant status",
		}),
		c.command(category, spec{
			name: "who", args: "PATH...", least: 1, most: -1, usage: "tell whose a change is, and on what evidence",
			run: c.who,
			flags: []cli.Flag{
				boolFlag("lines", "attribute each uncommitted line"),
				textFlag("probe", "watch a just-modified file for `DURATION` (default 500ms)"),
			},
			example: "cotenant who --lines notes.txt",
		}),
		c.command(category, spec{
			name: "blame", args: "FILE", least: 1, most: 1, usage: "show each line's writer, commit and task",
			run: c.blame, flags: []cli.Flag{textFlag("L", "only the lines `N,M`")},
			example: "cotenant blame notes.txt -L 1,20",
		}),
		c.command(category, spec{
			name: "log", args: "[PATH...]", most: -1, usage: "show one timeline of commits, edits and ledger entries",
			run: c.log,
			flags: []cli.Flag{
				textFlag("since", "only the last `DURATION`, or \"start\" for since you began"),
				textFlag("writer", "only the events of `NAME` and its subagents, with its tasks"),
				&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 100, Usage: "the newest `N` events"},
			},
			example: "cotenant log --since 1h",
		}),
		c.command(category, spec{
			name: "ui", usage: "serve a live, read-only page of the tree to this machine", run: c.serve,
			about:   "It prints the page's address first, and runs until it is interrupted.",
			flags:   []cli.Flag{&cli.IntFlag{Name: "port", Usage: "listen on port `N`", DefaultText: "any free one"}},
			example: "cotenant ui --port 8123",
		}),
		c.command(category, spec{
			name: "wait", args: "PATH...", least: 1, most: -1, usage: "return once nobody is writing the paths",
			run:     c.wait,
			flags:   []cli.Flag{textFlag("quiet-for", "how long they must be unchanged, as a `DURATION` (default 2s)")},
			example: "cotenant wait notes.txt --quiet-for 100ms --timeout 1m",
		}),
		c.command(category, spec{
			name: "related", args: "PATH", least: 1, most: 1, usage: "list the files that usually change with one",
			run: c.related, flags: []cli.Flag{boolFlag("rebuild", "learn the whole history again")},
			example: "cotenant related notes.txt",
		}),
		c.command(category, spec{
			name: "run", args: "[PATH...] -- COMMAND...", most: -1, wraps: true,
			usage: "run a script as yourself and record what it changes", run: c.run,
			about:   "Changes under the PATHs are certainly yours; any others only likely.",
			example: "cotenant run notes.txt -- sh -c 'echo more >> notes.txt'",
		}),
		c.command(category, spec{
			name: "adopt", args: "PATH[:LINE[-LINE]]...", most: -1, usage: "make unknown or likely changes yours",
			about: "Of a file that has none, it takes an inactive writer's. It never takes lines that are on a branch.",
			run:   c.adopt,
			flags: []cli.Flag{
				textFlag("from", "only the changes of `WRITER`; all of them if no path is given"),
				boolFlag("take", "even an active writer's"),
			},
			example: "cotenant adopt notes.txt",
		}),
	}
}

func (c *call) wait() error {
	quietFor, err := c.duration("quiet-for", 2*time.Second)
	if err == nil {
		err = provenance.Wait(c.ctx, c.caller, c.args, quietFor)
	}
	return show(c, struct {
		Quiet bool `json:"quiet"`
	}{true}, err, func() {})
}

func (c *call) related() error {
	relations, err := provenance.Related(c.ctx, c.caller, c.args[0], c.Bool("rebuild"))
	return show(c, relations, err, func() {
		if len(relations.Related) == 0 {
			c.say("nothing has changed together with %s", text.Name(c.args[0]))
		}
		for _, relation := range relations.Related {
			c.listPaths(fmt.Sprintf("%3.0f%% %4dx  ", 100*relation.Score, relation.Together), []string{relation.Path})
		}
	})
}

func (c *call) run() error {
	cmd, err := c.program()
	if err != nil {
		return err
	}
	changes, err := provenance.Run(c.ctx, c.caller, c.args, cmd)
	return show(c, struct {
		Paths []provenance.Change `json:"paths"`
	}{changes}, err, func() {})
}

func (c *call) adopt() error {
	paths, err := provenance.Adopt(c.ctx, c.caller, provenance.AdoptOptions{
		Paths: c.args, From: c.String("from"), Take: c.Bool("take"),
	})
	return show(c, pathList{paths}, err, func() {
		c.listPaths("adopted ", paths)
		if len(paths) == 0 {
			c.say("nothing to adopt")
		}
	})
}

func (c *call) serve() error {
	if port := c.Int("port"); port < 0 || port > 65535 {
		return failure.New(failure.Usage, "--port must be from 0 to 65535")
	}
	ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := ui.Listen(ctx, c.caller, c.Int("port"))
	if err != nil {
		return err
	}
	if err := show(c, server, nil, func() { c.say("%s", server.URL) }); err != nil {
		return err
	}
	return server.Serve(ctx)
}
