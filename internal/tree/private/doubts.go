package private

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// This file tells the caller of the changes to packages that no manifest shows.

// A withholding is such a change by a neighbour, which the tree lacks.
type withholding struct {
	writer  string
	name    string // of a package, or of an edited file
	install string // for a package, the command that installs the names which follow it, from the tree's root
}

func (t *Tree) explainWithheld(problem *failure.Error) {
	var packages, files []string
	toInstall := map[string][]string{} // one command takes them all, as npm removes what it last installed this way
	for _, one := range t.withheld {
		by := " (" + writer.Label(one.writer) + ")"
		if one.install == "" {
			files = append(files, t.w.Paths.Typed(one.name)+by)
		} else if setup := t.w.Config.Try.Setup; !strings.Contains(setup, one.install) || !strings.Contains(setup, one.name) {
			packages, toInstall[one.install] = append(packages, one.name+by), append(toInstall[one.install], one.name)
		}
	}
	if len(files) > 0 {
		problem.Show("  it has these as they were installed, without a neighbour's edit: " + text.Some(files, 5) + "\n")
	}
	if len(packages) == 0 {
		return
	}
	commands := []string{t.w.Config.Try.Setup}
	for _, install := range slices.Sorted(maps.Keys(toInstall)) {
		commands = append(commands, install+" "+text.Quote(toInstall[install]...))
	}
	problem.Show("  it lacks the packages "+text.Some(lists.Distinct(packages), 5)+
		", which a neighbour installed and no manifest names\n").
		Fix("if it needs those, add them to a manifest, or have private trees install them: %s", t.offerSetup(commands...))
}

// A doubt is such a change that the tree has, as it is a tool or is not known to be a neighbour's.
type doubt struct {
	name string // of the package
	file string // the one that was edited, or "" if no manifest names the package
}

// noteDoubts tells of them when they are new to this writer in this tree, and when the tried changes mention one.
func (t *Tree) noteDoubts(content Content) error {
	var packages, files []string
	for _, one := range t.doubts {
		if one.file == "" {
			packages = append(packages, one.name)
		} else {
			files = append(files, t.w.Paths.Typed(one.file))
		}
	}
	packages, files = lists.Distinct(packages), lists.Distinct(files)
	told := record.Name(fmt.Sprint(t.w.Writer, packages, files))
	if len(t.doubts) == 0 || told == t.state.Told && !slices.ContainsFunc(content.Changes, t.mentionsDoubt) {
		return nil
	}
	if len(packages) > 0 {
		t.w.Console.Note("the private tree has packages that no manifest names, so a fresh install would lack them: %s",
			text.Some(packages, 5))
	}
	if len(files) > 0 {
		t.w.Console.Note("the private tree has files that somebody changed after they were installed: %s",
			text.Some(files, 5))
	}
	t.state.Told = told
	return t.save()
}

func (t *Tree) mentionsDoubt(change git.Change) bool {
	name := t.Repo().Abs(change.Path)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > replica.LargestText {
		return false
	}
	source, _ := os.ReadFile(name) // it only decides on a note
	return slices.ContainsFunc(t.doubts, func(one doubt) bool {
		inPython := strings.ReplaceAll(one.name, "-", "_")
		return bytes.Contains(source, []byte(one.name)) || bytes.Contains(source, []byte(inPython))
	})
}
