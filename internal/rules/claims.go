package rules

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Taking is what a caller is doing with some files, in the words that a refusal needs.
type Taking struct{ command, done string }

// The ways of taking files.
var (
	Staging    = Taking{"add", "staged"}
	Committing = Taking{"commit -m MESSAGE", "committed"}
)

// CheckClaims refuses a named writer's taking files that hold another active writer's lines.
// The person, and anyone taking over from an inactive writer, gets a note instead.
func CheckClaims(ctx context.Context, w *workspace.Workspace, files []*attribution.File, take bool, how Taking) error {
	for _, file := range files {
		claimants := attribution.Claimants(w, file)
		if len(claimants) == 0 {
			noteUnclaimed(w, file)
			continue
		}
		active := attribution.ActiveClaimants(w, file)
		if take {
			if err := recorder.PreserveOnDisk(w, []string{file.Path}, "before --take"); err != nil {
				return err
			}
		}
		if take || len(active) == 0 || !w.Named() {
			w.Console.Note("%s includes work by %s", w.Paths.Shown(file.Path), writer.Labels(claimants))
			continue
		}
		problem := failure.New(failure.Refused, "%s holds uncommitted lines by %s; nothing was %s", w.Paths.Shown(file.Path), writer.StillActive(active...), how.done)
		if weave, err := file.Weave(ctx); err == nil {
			problem.Show(DescribeChanges(weave.Changes()))
		}
		all := make([]string, len(files))
		for i, other := range files {
			all[i] = other.Path
		}
		if slices.Contains(file.Credit().Writers, w.Writer) {
			problem.Fix("commit only your own lines: cotenant commit -m MESSAGE --mine %s", w.Paths.Arguments(all...))
		} else {
			problem.Fix("leave it out, or commit only what is yours: cotenant commit -m MESSAGE --mine")
		}
		return problem.Fix("or take theirs too, if they agree: cotenant %s --take %s", how.command, w.Paths.Arguments(all...))
	}
	return nil
}

// Unowned returns the files that hold work which is not the caller's to destroy.
func Unowned(w *workspace.Workspace, files []*attribution.File) []*attribution.File {
	return slices.DeleteFunc(slices.Clone(files), func(file *attribution.File) bool {
		return file.Credit().Only(w.Writer) || w.Config.Files.Generated.Match(file.Path)
	})
}

// noteUnclaimed mentions what goes along without stopping anybody: formatting, and unknown lines among known ones.
func noteUnclaimed(w *workspace.Workspace, file *attribution.File) {
	credit := attribution.Credit(slices.DeleteFunc(slices.Clone(file.Steps), func(s *ownership.Step) bool { return s.Stray || s.Kind.Cooperative() }))
	if len(credit.Writers) > 0 && !credit.Only(w.Writer) && w.Named() && !w.Config.Communal(file.Path) {
		w.Console.Note("%s includes work by %s", w.Paths.Shown(file.Path), credit.Besides(w.Writer))
	}
}
