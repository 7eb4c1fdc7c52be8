package commands

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/provenance"
)

// A spec is one command, as it is declared.
type spec struct {
	name, args, usage string
	about, example    string
	least, most       int  // operands; a negative most is no limit
	wraps             bool // what follows -- is a program to run
	actsForOthers     bool // it takes --writer
	flags             []cli.Flag
	run               func() error
	sub               []*cli.Command
}

// commonFlags are those that every command ends with.
func commonFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("C", "run as if started in `DIR`"), textFlag("as", "act as `WRITER`"),
		textFlag("timeout", "wait at most `DURATION` for locks and writers"), boolFlag("json", "print JSON"),
		&cli.BoolFlag{Name: "full", Hidden: true},
	}
}

func (c *call) command(category string, s spec) *cli.Command {
	if s.actsForOthers {
		s.flags = append(s.flags, textFlag("writer", "do it to the work of `WRITER`, without making that writer active"))
	}
	command := &cli.Command{
		Name: s.name, Category: category, Usage: s.usage, ArgsUsage: s.args, Subcommands: s.sub, HideHelpCommand: true,
		Description:  strings.TrimSpace(s.about + "\n\nExample:\n  " + strings.ReplaceAll(s.example, "\n", "\n  ")),
		Flags:        append(s.flags, commonFlags()...),
		OnUsageError: func(_ *cli.Context, err error, _ bool) error { return failure.New(failure.Usage, "%w", err) },
	}
	command.Action = func(ctx *cli.Context) (err error) {
		c.Context, c.ctx = ctx, ctx.Context
		if !s.wraps {
			c.args, c.wrapped = append(c.args, c.wrapped...), nil
		}
		if tooMany := s.most >= 0 && len(c.args) > s.most; len(c.args) < s.least || tooMany {
			return failure.New(failure.Usage, "usage: %s %s", ctx.Command.HelpName, s.args).
				Fix("for example: %s", strings.SplitN(s.example, "\n", 2)[0])
		}
		c.caller = provenance.Caller{Dir: ctx.String("C"), Writer: ctx.String("as"), Messages: c.stderr}
		if s.actsForOthers {
			if c.caller.For = ctx.String("writer"); ctx.IsSet("writer") && c.caller.For == "" {
				return failure.New(failure.Usage, "--writer is empty")
			}
		}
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

func likelyFlag() cli.Flag {
	return boolFlag("likely", "include the changes that are only likely yours; one that may be a save needs its path too")
}

// likelyToLookFlag is likelyFlag for a command that changes nothing, and so takes what may be a save unnamed.
func likelyToLookFlag() cli.Flag {
	return boolFlag("likely", "include the changes that are only likely yours")
}

func takeFlag() cli.Flag {
	return boolFlag("take", "include other active writers' lines, after a snapshot")
}

// An optionalTextFlag takes a value only if the value is attached, as in --flag=value.
type optionalTextFlag struct{ *cli.StringFlag }
