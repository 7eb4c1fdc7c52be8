package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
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

// Unowned returns the files that hold work which is not the caller's to destroy.
func Unowned(w *workspace.Workspace, files []*workspace.File) []*workspace.File {
	return slices.DeleteFunc(slices.Clone(files), func(file *workspace.File) bool {
		return file.Credit().Only(w.Writer) || w.Config.Files.Generated.Match(file.Path)
	})
}
