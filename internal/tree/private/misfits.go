package private

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// A misfit is an installation that follows other manifests than the tree's.
type misfit struct {
	changed []string // those manifests and lock files
	lacking []string // the packages that were left out
	install string   // the command, from the tree's root, that installs the right ones
}

// installCommand returns what would install the tree's own packages at root, or "".
func (c *checkout) installCommand(root string, files []packagers.Versions) (command string) {
	pip := text.Quote(path.Join(c.path, root, "bin/python")) + " -m pip install"
	for _, file := range files {
		switch install, whole := packagers.Install(file.Path), path.Join(c.path, file.Path); {
		case file.Wanted == nil:
		case packagers.Of(file.Path) != nil:
			return c.beside(file.Path, install)
		case install != "" && path.Dir(file.Path) == path.Dir(root):
			command = c.beside(file.Path, install)
		case path.Ext(whole) == ".txt":
			command = cmp.Or(command, pip) + " -r " + text.Quote(whole)
		case path.Base(whole) == "pyproject.toml" || path.Base(whole) == "setup.py":
			command = cmp.Or(command, pip) + " -e " + text.Quote("./"+path.Dir(whole))
		}
	}
	return command
}

// beside returns a command line, from the tree's root, that runs a command in a file's directory.
func (c *checkout) beside(file, command string) string {
	if dir := path.Join(c.path, path.Dir(file)); dir != "." {
		return "(cd " + text.Quote(dir) + " && " + command + ")"
	}
	return command
}

// ExplainMisfits adds to a command's failure which packages the tree lacked, and how it can install its own.
func (t *Tree) ExplainMisfits(problem *failure.Error) {
	t.explainWithheld(problem)
	var changed, lacking, commands []string
	for _, found := range t.misfits {
		changed, lacking = append(changed, found.changed...), append(lacking, found.lacking...)
		if found.install != "" && !strings.Contains(t.w.Config.Try.Setup, found.install) {
			commands = append(commands, found.install)
		}
	}
	if len(commands) == 0 && (len(changed) == 0 || t.wantsSetup()) {
		return
	}
	causes := text.Some(t.w.Paths.AllTyped(lists.Distinct(changed)), 5)
	if len(lacking) > 0 {
		problem.Show("  it lacks the packages " + text.Some(lists.Distinct(lacking), 5) +
			", as they were installed for the uncommitted changes to " + causes + "\n")
	} else {
		problem.Show("  it may lack packages that were removed for the uncommitted changes to " + causes + "\n")
	}
	if len(commands) > 0 {
		problem.Fix("if it needs its own versions of those, have private trees install them: %s",
			t.offerSetup(append(lists.Distinct(commands), t.w.Config.Try.Setup)...))
	}
}

// offerSetup returns the command that makes try.setup run some command lines, of which "" is none.
func (t *Tree) offerSetup(commands ...string) string {
	commands = slices.DeleteFunc(commands, func(command string) bool { return command == "" })
	return t.w.Paths.Offer("set", config.FileName) + " try.setup " + text.Quote(strings.Join(commands, " && "))
}
