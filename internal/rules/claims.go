package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// CheckClaims refuses a named writer's taking files that hold another active writer's lines.
// The person, and anyone taking over from an inactive writer, gets a note instead.
func CheckClaims(ctx context.Context, w *workspace.Workspace, files []*workspace.File, take bool, undone string) error {
	for _, file := range files {
		claimants := w.Claimants(file)
		if len(claimants) == 0 {
			continue
		}
		active := w.ActiveClaimants(file)
		if take {
			if err := w.PreserveOnDisk([]string{file.Path}, "before --take"); err != nil {
				return err
			}
		}
		if take || len(active) == 0 || !w.Named() {
			w.Note("%s includes work by %s", w.Shown(file.Path), writer.Labels(claimants))
			continue
		}
		problem := failure.New(failure.Refused, "%s holds uncommitted lines by %s; nothing was %s", w.Shown(file.Path), writer.StillActive(active...), undone)
		if weave, err := file.Weave(ctx); err == nil {
			problem.Show(DescribeChanges(weave.Changes()))
		}
		if slices.Contains(file.Credit().Writers, w.Writer) {
			problem.Fix("commit only your own lines: cotenant commit -m MESSAGE --mine %s", w.Arguments(file.Path))
		} else {
			problem.Fix("leave it out, or commit only what is yours: cotenant commit -m MESSAGE --mine")
		}
		return problem.Fix("or take theirs too, if they agree: cotenant commit -m MESSAGE --take %s", w.Arguments(file.Path))
	}
	return nil
}

// DescribeChanges lists lines with their writers.
func DescribeChanges(changes []ownership.Change) string {
	rows := make([]string, len(changes))
	for i, change := range changes {
		sign := "+"
		if change.Deleted {
			sign = "-"
		}
		content := text.Clip(strings.ReplaceAll(change.Text, "\t", "  "), 100)
		rows[i] = fmt.Sprintf("%s%d (%s) %s", sign, change.Number, workspace.Credit(change.Authors).All(), content)
	}
	return text.List(rows)
}

// Collision reports lines that the caller and somebody else both changed.
func Collision(w *workspace.Workspace, path string, collisions []ownership.Change, undone string) *failure.Error {
	var authors []*ownership.Step
	for _, change := range collisions {
		authors = append(authors, change.Authors...)
	}
	return failure.New(failure.Conflict, "you and %s changed the same lines of %s; nothing was %s", workspace.Credit(authors).Besides(w.Writer), w.Shown(path), undone).
		Show(DescribeChanges(collisions)).AskThePerson()
}

// KnownToBe reports whether every file's change is certainly one writer's.
func KnownToBe(name string, files []*workspace.File) bool {
	return !slices.ContainsFunc(files, func(file *workspace.File) bool {
		credit := file.Credit()
		return !credit.Only(name) || credit.Likely
	})
}

// ListOwners lists files, each with whose it is.
func ListOwners(w *workspace.Workspace, files []*workspace.File) string {
	rows := make([]string, len(files))
	for i, file := range files {
		owner := "yours"
		if credit := file.Credit(); !credit.Only(w.Writer) {
			if owner = credit.Besides(w.Writer); slices.Contains(credit.Writers, w.Writer) {
				owner = "you and " + owner
			}
		}
		rows[i] = fmt.Sprintf("%s (%s)", w.Shown(file.Path), owner)
	}
	return text.List(rows)
}

// Sweep applies the sweep rule to a refusal: it stands, becomes a warning, or goes.
func Sweep(w *workspace.Workspace, refusal *failure.Error) error {
	switch w.Config.Staging.Sweep {
	case config.Deny:
		return refusal
	case config.Warn:
		reason, _, _ := strings.Cut(refusal.Reason, "; nothing")
		w.Warn("%s\n%s", reason, strings.TrimSuffix(refusal.Detail, "\n"))
	}
	return nil
}

// CheckAmend refuses to amend a commit that another active writer made.
func CheckAmend(ctx context.Context, w *workspace.Workspace) error {
	tips, err := w.Repo.Log(ctx, "-1", "--ignore-missing", "HEAD", "--")
	if err != nil || len(tips) == 0 {
		return err
	}
	author := w.Journal.WriterOf(tips[0])
	if author == w.Writer || !w.IsActive(author) && (author != writer.Person || time.Since(tips[0].Committed) > w.Config.Live.Idle.Duration) {
		return nil
	}
	return failure.New(failure.Refused, "the last commit (%s %s) is by %s; nothing was amended", text.Short(tips[0].ID), tips[0].Subject, writer.StillActive(author)).
		Fix("make a new commit instead: cotenant commit -m MESSAGE FILE...")
}

// Unowned returns the files that hold work which is not the caller's to destroy.
func Unowned(w *workspace.Workspace, files []*workspace.File) []*workspace.File {
	return slices.DeleteFunc(slices.Clone(files), func(file *workspace.File) bool {
		return file.Credit().Only(w.Writer) || w.Config.Files.Generated.Match(file.Path)
	})
}
