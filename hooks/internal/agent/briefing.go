package agent

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// longestBriefing bounds, in characters, what every session and subagent pays for in context.
const longestBriefing = 1150

// briefing tells a writer who it is, whose work is about, and which commands to use.
func briefing(ctx context.Context, w *workspace.Workspace) (string, error) {
	if w.Repo.Outside {
		return briefingOutside(ctx, w), nil
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{IgnoredApart: true})
	if err != nil {
		return "", err
	}
	changed := lists.Filter(status.Entries, func(entry git.Entry) bool { return !entry.Ignored })
	byWriter, err := workByWriter(ctx, w, changed)
	if err != nil {
		return "", err
	}
	place := "this checkout"
	if w.Paths.Elsewhere {
		place = "the checkout " + text.ClipStart(w.Repo.Root, 60)
	}
	rows := []string{fmt.Sprintf("cotenant tracks whose each change in %s is. You are %s.", place, w.Writer)}
	if others := w.ActiveOthers(); len(others) > 0 {
		rows = append(rows, text.Clip("Also active: "+text.Some(others, 10)+".", 200))
	}
	rows = append(rows, describeGaps(ctx, w, ".", status), describeLeftovers(w, byWriter))
	commands := commandsToUse(w)
	room := longestBriefing - utf8.RuneCountInString(joinLines(rows)+commands) - len("\nUncommitted work:\n\n")
	return joinLines(append(rows, describeWork(w, byWriter, room), commands)), nil
}

func workByWriter(ctx context.Context, w *workspace.Workspace, entries []git.Entry) (map[string][]string, error) {
	files, err := attribution.Inspect(ctx, w, attribution.WithoutLitter(ctx, w, entries))
	if err != nil {
		return nil, err
	}
	views, viewsErr := branches.ReadViews(ctx, w, attribution.Paths(files))
	byWriter := map[string][]string{}
	for _, file := range files {
		var holding branches.Holding
		if viewsErr == nil {
			holding, _ = views.Of(ctx, file) // the briefing does without it
		}
		credit, _ := attribution.Shown(file.Steps)
		if len(credit.Writers) == 0 {
			credit.Writers = []string{""}
		}
		for _, name := range credit.Writers {
			shown := w.Paths.Typed(file.Path)
			if name != "" && holding.HasAllOf(name) {
				shown += " (on a branch)"
			}
			byWriter[name] = append(byWriter[name], shown)
		}
	}
	return byWriter, nil
}

// describeWork lists each writer's files. room is the number of characters that the writers share equally.
func describeWork(w *workspace.Workspace, byWriter map[string][]string, room int) string {
	const shortestRow, roomForTask = 30, 120
	names := slices.Sorted(maps.Keys(byWriter))
	names = names[:min(len(names), max(0, room/shortestRow))]
	if len(names) == 0 {
		return ""
	}
	rows, width := []string{"Uncommitted work:"}, min(room/len(names)-1, 200)
	for _, name := range names {
		label := writer.Label(name)
		if task := w.Journal.Task(name).Label; name == w.Writer {
			label = "you"
		} else if task != "" && width > roomForTask {
			label += " (" + text.Clip(task, 50) + ")"
		}
		rows = append(rows, text.Clip(fmt.Sprintf("by %s: %s", label, text.Some(byWriter[name], 4)), width))
	}
	return joinLines(rows)
}

func commandsToUse(w *workspace.Workspace) string {
	branch := "`cotenant branch NAME` gives you a branch of your own (`--from OTHER` stacks it); do not switch the tree."
	if taken, has := w.Journal.BranchOf(w.Writer); has {
		branch = "Your branch is " + text.Clip(taken.Name, 80) +
			": `cotenant commit` and `push` go there, and git's do not."
	}
	return branch + "\n`cotenant try -- COMMAND` tests your work without the others'.\n" +
		"`cotenant commit -m MSG FILE...` (or `--mine`) commits only your work, and `--undo` takes that back. " +
		"`cotenant pull` and `cotenant push` work in a dirty tree; `cotenant park` replaces stash. " +
		"`cotenant who FILE` tells whose a change is, and `cotenant discard FILE` takes back yours."
}

// briefingOutside is for a folder of notes, or one that holds repositories.
// The writer is briefed on each repository when it first writes there.
func briefingOutside(ctx context.Context, w *workspace.Workspace) string {
	const mostEntries, mostRows = 200, 6
	rows := []string{fmt.Sprintf("cotenant tracks whose each change in this folder is. You are %s.", w.Writer)}
	if folder := notesFolder(w.Paths.Dir, true); folder == "" {
		rows = append(rows, "In this directory a file is copied only before a command that names it.")
	} else if root, inside := w.Paths.InTree(folder); inside {
		rows = append(rows, describeGaps(ctx, w, root, nil))
	}
	entries, _ := os.ReadDir(w.Paths.Dir) // the briefing does without them
	for _, entry := range entries[:min(len(entries), mostEntries)] {
		dir := filepath.Join(w.Paths.Dir, entry.Name())
		if len(rows) > mostRows || !disk.Exists(filepath.Join(dir, ".git")) {
			continue
		}
		if repo, err := git.Find(ctx, dir); err == nil {
			if others := w.Silent().In(repo).ActiveOthers(); len(others) > 0 {
				rows = append(rows, text.Clip(fmt.Sprintf("Active in the repository %s: %s.",
					entry.Name(), text.Some(others, 5)), 150))
			}
		}
	}
	return joinLines(append(rows, "Read a file before you replace it, as others may write here too. "+
		"`cotenant append FILE TEXT` adds to a shared file, "+
		"`cotenant who FILE` tells who changed one, and `cotenant backup list FILE` lists its copies."))
}
