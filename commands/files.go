package commands

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/tree/files"
)

func (c *call) fileCommands() []*cli.Command {
	const category = "3. shared files"
	const keys = "KEY is dotted (skills.lint.version, items[0].name) or a JSON pointer (/skills/a.b). Only the " +
		"bytes concerned change."
	return []*cli.Command{
		c.command(category, spec{
			name: "append", args: "FILE [TEXT]", least: 1, most: -1,
			usage: "add one whole entry to a file, under its lock", run: c.onFile(c.append),
			about: "Without TEXT, the entry is standard input.",
			flags: []cli.Flag{
				boolFlag("stamp", "put the time and your name first"),
				textFlag("under", "add it below the first `HEADING` with this text, as in a changelog"),
			},
			example: "cotenant append log.md --stamp 'fixed the parser'",
		}),
		c.command(category, spec{
			name: "read", args: "FILE", least: 1, most: 1,
			usage: "print a file, and remember that you saw this version", run: c.onFile(c.read),
			example: "cotenant read notes.txt --json",
		}),
		c.command(category, spec{
			name: "write", args: "FILE", least: 1, most: 1,
			usage: "replace a file with standard input, unless it changed since you read it", run: c.onFile(c.write),
			flags: []cli.Flag{
				textFlag("if-match", "only if the file has this `SHA256`"),
				boolFlag("merge", "merge with what changed since, if that is clean"),
				boolFlag("take", "overwrite whatever is there, after a snapshot"),
				textFlag("rewrite-ledger", "let a ledger or a changelog lose or change lines, for `REASON`"),
			},
			example: "echo hello | cotenant write hello.txt",
		}),
		c.command(category, spec{
			name: "set", args: "FILE KEY VALUE", least: 2, most: 3, usage: "change one key of a JSON or TOML file",
			run:   c.onFile(c.set),
			about: keys + "\nVALUE is JSON if it parses as JSON, else a string; an existing string stays a string.",
			flags: []cli.Flag{
				boolFlag("append", "add VALUE to the array at KEY"),
				boolFlag("inc", "add VALUE, or 1, to the number at KEY"), boolFlag("string", "VALUE is a string"),
				boolFlag("raw", "VALUE is JSON, or TOML in a TOML file"),
			},
			example: "cotenant set manifest.json skills.lint.version 2",
		}),
		c.command(category, spec{
			name: "unset", args: "FILE KEY", least: 2, most: 2, usage: "remove one key of a JSON or TOML file",
			about: keys,
			run: c.onFile(func(target *files.Target) error {
				return c.edit(target, document.Edit{Operation: document.Unset})
			}),
			example: "cotenant unset manifest.json skills.lint",
		}),
		c.command(category, spec{
			name: "update", args: "FILE -- COMMAND...", least: 1, most: 1, wraps: true,
			usage: "pipe a file through a command, under its lock", run: c.onFile(c.update),
			about:   "A failure, empty output, or JSON or TOML that no longer parses changes nothing.",
			example: "cotenant update notes.txt -- sort",
		}),
		c.command(category, spec{
			name: "lock", args: "NAME [-- COMMAND...]", least: 1, most: 1, wraps: true,
			usage: "run a command alone, and only when it is due", run: c.lock,
			about: "Without a command, print the holder and the last run. It does not wait unless given --timeout.",
			flags: []cli.Flag{
				textFlag("every", "run only if the last success began over `DURATION` ago"),
				textFlag("file", "keep the lock in `PATH`"),
			},
			example: "cotenant lock nightly --every 24h -- echo tidying",
		}),
	}
}

func (c *call) onFile(run func(*files.Target) error) func() error {
	return func() error {
		target, err := files.Locate(c.ctx, c.caller, c.args[0])
		if err != nil {
			return err
		}
		defer target.Close()
		return run(target)
	}
}

func (c *call) append(target *files.Target) (err error) {
	entry := []byte(strings.Join(c.args[1:], " "))
	if len(c.args) == 1 {
		entry, err = files.ReadInput(c.stdin)
	}
	if err == nil && c.IsSet("under") {
		err = target.AppendUnder(c.ctx, c.String("under"), entry, c.Bool("stamp"))
	} else if err == nil {
		err = target.Append(c.ctx, entry, c.Bool("stamp"))
	}
	return show(c, struct {
		Path string `json:"path"`
	}{target.ShownPath()}, err, func() {})
}

func (c *call) read(target *files.Target) error {
	reading, err := target.Read(c.ctx)
	return show(c, reading, err, func() { c.printf("%s", reading.Content) })
}

func (c *call) write(target *files.Target) error {
	content, err := files.ReadInput(c.stdin)
	if err != nil {
		return err
	}
	if err := c.atMostOne("merge", "take"); err != nil {
		return err
	}
	result, err := target.Write(c.ctx, content, files.WriteOptions{
		IfMatch: c.String("if-match"), Merge: c.Bool("merge"), Take: c.Bool("take"),
		RewriteLedger: c.String("rewrite-ledger"),
	})
	return show(c, result, err, func() {})
}

func (c *call) set(target *files.Target) error {
	if err := c.atMostOne("append", "inc"); err != nil {
		return err
	}
	if err := c.atMostOne("string", "raw"); err != nil {
		return err
	}
	edit := document.Edit{Value: "1"}
	if len(c.args) == 3 {
		edit.Value = c.args[2]
	} else if !c.Bool("inc") {
		return failure.New(failure.Usage, "usage: cotenant set FILE KEY VALUE")
	}
	if c.Bool("append") {
		edit.Operation = document.Append
	} else if c.Bool("inc") {
		edit.Operation = document.Increment
	}
	if c.Bool("string") {
		edit.Typing = document.String
	} else if c.Bool("raw") {
		edit.Typing = document.Raw
	}
	return c.edit(target, edit)
}

func (c *call) edit(target *files.Target, edit document.Edit) (err error) {
	if edit.Key, err = document.ParseKey(c.args[1]); err != nil {
		return failure.New(failure.Usage, "%w", err)
	}
	result, err := target.Edit(c.ctx, c.args[1], edit)
	return show(c, result, err, func() {})
}

func (c *call) update(target *files.Target) error {
	if _, err := c.program(); err != nil {
		return err
	}
	result, err := target.Update(c.ctx, c.wrapped)
	return show(c, result, err, func() {})
}
