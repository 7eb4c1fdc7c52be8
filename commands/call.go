package commands

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

// A call is one run of the program.
type call struct {
	*cli.Context
	ctx            context.Context
	caller         provenance.Caller
	args, wrapped  []string // the operands, and what followed --
	flags          []string // as given, each in its long form
	json           bool
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (c *call) duration(flag string, fallback time.Duration) (time.Duration, error) {
	if !c.IsSet(flag) {
		return fallback, nil
	}
	d, err := text.ParseDuration(c.String(flag))
	if err != nil {
		return 0, failure.New(failure.Usage, "--%s: %w", flag, err)
	}
	return d, nil
}

// repeated returns each value of a flag. The lists of urfave/cli cannot be used: they pass through JSON,
// which spoils text that is not UTF-8.
func (c *call) repeated(name string) (values []string) {
	for _, flag := range c.flags {
		if value, found := strings.CutPrefix(flag, "--"+name+"="); found {
			values = append(values, value)
		}
	}
	return values
}

// atMostOne refuses flags that contradict each other.
func (c *call) atMostOne(flags ...string) error {
	if given := slices.DeleteFunc(flags, func(flag string) bool { return !c.IsSet(flag) }); len(given) > 1 {
		return failure.New(failure.Usage, "--%s and --%s cannot be used together", given[0], given[1])
	}
	return nil
}

// program returns what followed --, ready to run. Under --json its output goes to stderr, to keep stdout parseable.
func (c *call) program() (*exec.Cmd, error) {
	if len(c.wrapped) == 0 {
		return nil, failure.New(failure.Usage, "give the command to run after --").
			Fix("see: %s --help", c.Command.HelpName)
	}
	cmd := exec.Command(c.wrapped[0], c.wrapped[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stdout, c.stderr
	if c.json {
		cmd.Stdout = c.stderr
	}
	return cmd, nil
}
