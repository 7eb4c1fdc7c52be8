package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// DescribeChanges lists lines with their writers.
func DescribeChanges(changes []weave.Change) string {
	rows := make([]string, len(changes))
	for i, change := range changes {
		sign := "+"
		if change.Deleted {
			sign = "-"
		}
		content := text.Clip(strings.ReplaceAll(change.Text, "\t", "  "), 100)
		if change.Number > 0 {
			sign += strconv.Itoa(change.Number)
		} else {
			sign = "~"
		}
		rows[i] = fmt.Sprintf("%s (%s) %s", sign, describeAuthors(change.Authors), content)
	}
	return text.List(rows)
}

func describeAuthors(steps []*weave.Step) string {
	credit, maybe := attribution.Shown(steps)
	if len(maybe) == 0 {
		return credit.All()
	}
	perhaps := "the person, or a command of " + writer.Labels(maybe)
	if len(credit.Writers) == 0 {
		return perhaps
	}
	return writer.Labels(credit.Writers) + "; " + perhaps
}

// Collision reports lines that the caller and somebody else both changed.
func Collision(w *workspace.Workspace, path string, collisions []weave.Change, undone string) *failure.Error {
	var authors []*weave.Step
	for _, change := range collisions {
		authors = append(authors, change.Authors...)
	}
	problem := failure.New(failure.Conflict, "you and %s changed the same lines of %s; nothing was %s",
		attribution.Credit(authors).Besides(w.Writer), w.Paths.Shown(path), undone).
		About(path).Show(DescribeChanges(collisions))
	if len(collisions) > text.LongestList {
		problem.Fix("see all of the lines: %s", w.Paths.Offer("who --lines", path))
	}
	return problem
}

// ExplainTangle turns the failure to part the caller's changes from the rest of a file into a refusal.
// Other errors stay as they are.
func ExplainTangle(
	ctx context.Context, w *workspace.Workspace, file *attribution.File, err error, undone string,
) error {
	var tangle *weave.Tangle
	if !errors.As(err, &tangle) {
		return err
	}
	shown := tangle.Lines
	if woven, err := file.Weave(ctx); len(shown) == 0 && err == nil {
		shown = woven.Changes()
	}
	others := cmp.Or(file.Credit().Besides(w.Writer), "your other turns")
	problem := failure.New(failure.Conflict, "your changes to %s cannot be parted from those of %s: %w; nothing was %s",
		w.Paths.Shown(file.Path), others, tangle, undone).
		About(file.Path).Show(DescribeChanges(shown)).
		Fix("see whose each line is: %s", w.Paths.Offer("who --lines", file.Path))
	return OfferResolve(w, problem, file, nil)
}

// ListOwners lists files, each with whose it is.
func ListOwners(w *workspace.Workspace, files []*attribution.File) string {
	rows := make([]string, len(files))
	for i, file := range files {
		owner := "yours"
		if credit := file.Credit(); credit.Only(w.Writer) && credit.MayBeSave {
			owner = "changed during your command; may be the person's save"
		} else if credit.MayBeSave && !credit.Unknown {
			owner = describeAuthors(file.Steps)
		} else if !credit.Only(w.Writer) {
			owner = credit.Besides(w.Writer)
			if slices.Contains(credit.Writers, w.Writer) {
				owner = "you and " + owner
			}
		}
		rows[i] = fmt.Sprintf("%s (%s)", w.Paths.Shown(file.Path), owner)
	}
	return text.List(rows)
}

// ListSomeOwners is ListOwners for the first few files, and counts the rest.
func ListSomeOwners(w *workspace.Workspace, files []*attribution.File, limit int) string {
	if len(files) <= limit {
		return ListOwners(w, files)
	}
	return ListOwners(w, files[:limit]) + fmt.Sprintf("  and %d more\n", len(files)-limit)
}

// DescribeTasks says what the first few of some writers are doing, where that is known.
func DescribeTasks(w *workspace.Workspace, writers []string) (detail string) {
	for _, name := range writers[:min(len(writers), 3)] {
		if task := w.Journal.Task(name).For(w.Reader()); task != "" && name != w.Writer {
			detail += fmt.Sprintf("  the task of %s: %s\n", name, task)
		}
	}
	return detail
}
