package commands

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/copies"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A call is one run of the program.
type call struct {
	*cli.Context
	ctx            context.Context
	caller         workspace.Caller
	args, wrapped  []string // the operands, and what followed --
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
		return nil, failure.New(failure.Usage, "give the command to run after --").Fix("see: %s --help", c.Command.HelpName)
	}
	cmd := exec.Command(c.wrapped[0], c.wrapped[1:]...)
	if cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stdout, c.stderr; c.json {
		cmd.Stdout = c.stderr
	}
	return cmd, nil
}

// show prints a result as JSON or for people, unless the command failed.
func show[T any](c *call, result T, err error, forPeople func()) error {
	switch {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(result)
	}
	forPeople()
	return nil
}

func (c *call) printf(format string, args ...any) { fmt.Fprintf(c.stdout, format, args...) }

// say prints one line of plain text, whatever it holds.
func (c *call) say(format string, args ...any) {
	c.printf("%s\n", text.Block(fmt.Sprintf(format, args...)))
}

// size is the terminal's, or zero when the output goes elsewhere.
func (c *call) size() (width, height int) {
	file, ok := c.stdout.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, 0
	}
	width, height, _ = term.GetSize(int(file.Fd()))
	return cmp.Or(max(width, 0), 80), cmp.Or(max(height, 0), 24)
}

func (c *call) width() int {
	width, _ := c.size()
	return width
}

// A palette colours text on a terminal.
type palette bool

func (c *call) palette() palette {
	return palette(c.width() > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

func (p palette) paint(style, s string) string {
	if !p || s == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

// ofWriter gives each writer the same colour everywhere and every time.
func (p palette) ofWriter(name, s string) string {
	if name == "" {
		return p.paint(dim, s)
	}
	colours := []int{33, 34, 37, 69, 70, 99, 130, 133, 136, 162, 166, 169, 172, 31, 64, 203}
	return p.paint(fmt.Sprint("38;5;", colours[crc32.ChecksumIEEE([]byte(name))%uint32(len(colours))]), s)
}

// typed turns paths relative to a root into what the caller would type.
func (c *call) typed(root string) func(string) string {
	dir, _ := workspace.Directory(c.caller)
	return func(path string) string {
		if relative, err := filepath.Rel(dir, filepath.Join(root, path)); err == nil && !filepath.IsAbs(path) {
			path = filepath.ToSlash(relative)
		}
		return text.Name(path)
	}
}

// listPaths prints paths relative to the caller's repository, each after a prefix.
func (c *call) listPaths(prefix string, paths []string) {
	if len(paths) == 0 {
		return
	}
	root, _ := workspace.Directory(c.caller)
	if repo, err := git.Open(c.ctx, root); err == nil {
		root = repo.Root
	}
	typed := c.typed(root)
	for _, path := range paths[:min(len(paths), 50)] {
		c.printf("%s%s\n", prefix, typed(path))
	}
	if len(paths) > 50 {
		c.printf("%s%d more\n", prefix, len(paths)-50)
	}
}

// pathList is the JSON of commands whose result is some paths.
type pathList struct {
	Paths []string `json:"paths"`
}

// retain lets retention run in the background after a command that stored snapshots.
func (c *call) retain() {
	quiet := c.caller
	quiet.Messages = nil
	if w, err := workspace.Open(c.ctx, quiet); err == nil {
		copies.PruneLater(w)
	}
}
