package commands

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

func (c *call) undoCommands() []*cli.Command {
	const category = "4. take back"
	dryRun := func() cli.Flag { return boolFlag("dry-run", "only show the difference") }
	return []*cli.Command{
		c.command(category, spec{
			name: "checkpoint", usage: "open your next turn, which rewind can return to", run: c.checkpoint,
			flags: []cli.Flag{
				textFlag("message", "a `LABEL` for the turn", "m"),
				&cli.IntFlag{Name: "boundary", Usage: "the conversation holds `N` messages now", DefaultText: "none"},
				boolFlag("compacted", "open no turn, and forget the earlier boundaries"),
			},
			example: "cotenant checkpoint -m 'before the refactor'",
			sub: []*cli.Command{c.command("", spec{
				name: "list", usage: "list your turns, oldest first", run: c.listCheckpoints,
				example: "cotenant checkpoint list",
			})},
		}),
		c.command(category, spec{
			name: "rewind", args: "TURN [PATH...]", most: -1,
			usage: "undo your uncommitted changes since a turn began, and keep everyone else's", run: c.rewind,
			flags:   []cli.Flag{dryRun(), likelyFlag(), boolFlag("undo", "take the last rewind back")},
			example: "cotenant rewind 1 --dry-run",
		}),
		c.command(category, spec{
			name: "discard", args: "PATH...", most: -1, actsForOthers: true,
			about: "With --writer and no PATH, it takes back all of that writer's uncommitted changes.",
			usage: "take back your uncommitted changes to files, after a snapshot", run: c.discard,
			flags:   []cli.Flag{dryRun(), likelyFlag(), boolFlag("take", "everybody's changes, not only yours")},
			example: "cotenant discard notes.txt",
		}),
		c.command(category, spec{
			name: "backup", args: "list|restore|dismiss|prune|purge", least: 1,
			usage: "list, restore and remove the copies that cotenant keeps", example: "cotenant backup list",
			sub: []*cli.Command{
				c.command("", spec{
					name: "list", args: "[PATH]", most: 1, usage: "list every copy, newest first", run: c.listBackups,
					example: "cotenant backup list notes.txt",
					flags: []cli.Flag{boolFlag("all",
						"also list all else that is stored: what writers have read, and their prompts")},
				}),
				c.command("", spec{
					name: "restore", args: "PATH [ID] | --vanished [PATH...]", most: -1,
					usage: "bring a copy back, first saving what it replaces", run: c.restore,
					about: "Without ID, the newest copy that differs from the file. " +
						"--vanished exits 4 if some of the work stays away, and names it.",
					example: "cotenant backup restore notes.txt",
					flags: []cli.Flag{
						boolFlag("merge", "bring back only the copy's uncommitted changes, and keep those made since"),
						boolFlag("vanished",
							"bring back all uncommitted work that left the disk unasked, as after a git reset --hard"),
						boolFlag("rewritten", "with --vanished, also the lines that seem to have been changed on purpose"),
						boolFlag("dry-run", "with --vanished, only show the difference"),
					},
				}),
				c.command("", spec{
					name: "dismiss", args: "PATH...", least: 1, most: -1,
					usage: "stop counting the work that left some files as vanished", run: c.dismiss,
					about:   "Its copies stay, and backup restore PATH still brings them back.",
					example: "cotenant backup dismiss notes.txt",
				}),
				c.command("", spec{
					name: "prune", usage: "apply retention now, and remove the private trees", run: c.prune,
					example: "cotenant backup prune",
					flags: []cli.Flag{
						boolFlag("all",
							"remove every copy, except the last one of uncommitted work from the past seven days"),
						&cli.BoolFlag{Name: "routine", Hidden: true},
					},
				}),
				c.command("", spec{
					name: "purge", args: "[PATH...]", most: -1,
					usage: "remove every copy of some files for good, such as of a secret", run: c.purge,
					about:   "Only the person may. Whose lines those files hold may then be unknown.",
					example: "cotenant backup purge notes.txt",
					flags: []cli.Flag{
						boolFlag("prompts", "remove the stored prompts"),
						boolFlag("all", "remove every copy and every prompt"),
					},
				}),
			},
		}),
	}
}

func (c *call) checkpoint() (err error) {
	var result struct {
		Turn int `json:"turn"`
	}
	if c.Bool("compacted") {
		result.Turn, err = backup.Compacted(c.ctx, c.caller)
		return show(c, result, err, func() {})
	}
	var boundary *int
	if c.IsSet("boundary") {
		boundary = new(c.Int("boundary"))
	}
	result.Turn, err = backup.NewCheckpoint(c.ctx, c.caller, c.String("message"), boundary)
	return show(c, result, err, func() { c.say("turn %d", result.Turn) })
}

func (c *call) listCheckpoints() error {
	list, err := backup.ListCheckpoints(c.ctx, c.caller)
	return show(c, list, err, func() {
		for _, turn := range list.Turns {
			c.say("%3d  %8s  %-9s %s", turn.Turn, text.Ago(turn.Time), text.Count(len(turn.Paths), "file"), turn.Label)
		}
		if len(list.Turns) == 0 {
			c.say("%s has no checkpoints", writer.Label(list.Writer))
		}
	})
}

func (c *call) rewind() error {
	if c.Bool("undo") == (len(c.args) > 0) {
		return failure.New(failure.Usage, "give either a turn to go back to, or --undo").
			Fix("see the turns: cotenant checkpoint list")
	}
	if c.Bool("undo") {
		result, err := backup.UndoRewind(c.ctx, c.caller, c.Bool("dry-run"))
		return c.showUndone("restored ", result, err)
	}
	turn, err := strconv.Atoi(c.args[0])
	if err != nil {
		return failure.New(failure.Usage, "%q is not a turn's number", c.args[0]).
			Fix("see the turns: cotenant checkpoint list")
	}
	result, err := backup.Rewind(c.ctx, c.caller, backup.RewindOptions{
		Turn: turn, Paths: c.args[1:], Likely: c.Bool("likely"), DryRun: c.Bool("dry-run"),
	})
	return c.showUndone("rewound ", result, err)
}

func (c *call) discard() error {
	if err := c.atMostOne("writer", "take"); err != nil {
		return err
	}
	result, err := backup.Discard(c.ctx, c.caller, backup.DiscardOptions{
		Paths: c.args, Take: c.Bool("take"), Likely: c.Bool("likely"), DryRun: c.Bool("dry-run"),
	})
	return c.showUndone("discarded changes to ", result, err)
}

func (c *call) showUndone(verb string, result *backup.Undone, err error) error {
	return show(c, result, err, func() {
		switch {
		case len(result.Paths) == 0 && c.Bool("vanished"):
			c.say("nothing was restored")
		case len(result.Paths) == 0:
			c.say("nothing to take back")
		case c.Bool("dry-run"):
			c.printf("%s", text.Block(result.Diff))
		default:
			deleted := git.NewPathSet(result.Deleted)
			c.listPaths(verb, slices.DeleteFunc(slices.Clone(result.Paths), func(path string) bool { return deleted[path] }))
			c.listPaths("deleted again: ", result.Deleted)
		}
		const mostGaps = 50
		for _, gap := range result.Gaps[:min(len(result.Gaps), mostGaps)] {
			fmt.Fprintf(c.stderr, "cotenant: not covered: %s\n", text.Name(gap))
		}
		if more := len(result.Gaps) - mostGaps; more > 0 {
			fmt.Fprintf(c.stderr, "cotenant: not covered: %d more, which --json lists\n", more)
		}
		for _, note := range result.Notes {
			fmt.Fprintf(c.stderr, "cotenant: note: %s\n", text.Name(note))
		}
	})
}
