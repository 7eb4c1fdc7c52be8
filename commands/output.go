package commands

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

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

// typed turns paths relative to a root into what the caller would type.
func (c *call) typed(root string) func(string) string {
	dir, _ := c.caller.Directory()
	return func(path string) string { return text.Name(relativeTo(dir, root, path)) }
}

// relativeTo turns a path relative to root into one relative to dir.
func relativeTo(dir, root, path string) string {
	if relative, err := filepath.Rel(dir, filepath.Join(root, path)); err == nil && !filepath.IsAbs(path) {
		return filepath.ToSlash(relative)
	}
	return path
}

// listPaths prints paths relative to the caller's repository, each after a prefix.
func (c *call) listPaths(prefix string, paths []string) {
	if len(paths) == 0 {
		return
	}
	typed := c.typedInRepository()
	for _, path := range paths[:min(len(paths), 50)] {
		c.printf("%s%s\n", prefix, typed(path))
	}
	if len(paths) > 50 {
		c.printf("%s%d more\n", prefix, len(paths)-50)
	}
}

// summarisePaths is listPaths on one line.
func (c *call) summarisePaths(prefix string, paths []string) {
	if len(paths) == 0 {
		return
	}
	const limit = 5
	names, typed := slices.Clone(paths), c.typedInRepository()
	for i, path := range paths[:min(len(paths), limit)] {
		names[i] = typed(path)
	}
	c.say("%s%s", prefix, text.Some(names, limit))
}

func (c *call) typedInRepository() func(string) string {
	root, _ := c.caller.Directory()
	if repo, err := git.Open(c.ctx, root); err == nil {
		root = repo.Root
	}
	return c.typed(root)
}

// pathList is the JSON of commands whose result is some paths.
type pathList struct {
	Paths []string `json:"paths"`
}

func (c *call) report(err error) {
	problem := failure.From(err)
	problem.Fixes = slices.Clone(problem.Fixes)
	for i, fix := range problem.Fixes {
		problem.Fixes[i] = c.pasteable(fix)
	}
	problem = problem.Offering(hooks.Program())
	for i, fix := range problem.Fixes {
		problem.Fixes[i] = console.ForCallersShell(fix)
	}
	isReadOnly := disk.Unwritable(err) || strings.Contains(err.Error(), "ead-only file system")
	if advice := agents.SandboxAround(); advice != "" && isReadOnly {
		problem.Fixes = []string{advice}
	}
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
		}{body{problem.Code, problem.Error(), fix, problem.Detail}})
		return
	}
	if errors.Is(err, failure.ErrReported) {
		return
	}
	detail, cut := problem.BriefDetail()
	if cut && c.Bool("full") {
		detail = problem.Detail
	} else if cut {
		problem.Fix("to see the diffs whole, run the same command with --full")
	}
	message := "cotenant: error: " + problem.Error() + "\n" + detail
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
	// JSON allows characters that steer a terminal to stand unescaped, but the output is often printed to a terminal.
	for _, r := range encoded.String() {
		if r > '~' && text.SteersTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(c.stdout, safe.String())
	return err
}

// pasteable adds the caller's --as and -C to a hint that ends with a cotenant command.
// Without those flags, the pasted command would act as another writer or in another directory.
func (c *call) pasteable(hint string) string {
	_, command, found := strings.Cut(": "+hint, ": cotenant ")
	if !found || strings.Contains(command, " -- ") || strings.Contains(command, "cotenant ") {
		return hint
	}
	if c.caller.Writer != "" {
		hint += " --as " + text.Quote(c.caller.Writer)
	}
	if c.caller.Dir != "" {
		hint += " -C " + text.Quote(c.caller.Dir)
	}
	return hint
}
