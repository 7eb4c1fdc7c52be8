package staging

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
)

func inScratch(scratch *git.Repo, args ...string) *git.Call {
	return scratch.Git(args...).Globs().Env("GIT_EDITOR=true")
}

// driveScratch merges ledgers and carries the rebase or merge on until it ends, or returns the conflicts that need a person.
func (s *syncer) driveScratch(ctx context.Context, scratch *git.Repo, begun resolution) ([]string, error) {
	for operation := scratch.Operation(ctx); operation != ""; operation = scratch.Operation(ctx) {
		picked := strings.ToUpper(strings.ReplaceAll(operation, "-", "_")) + "_HEAD"
		stop, err := scratch.Resolve(ctx, picked)
		if err != nil {
			return nil, err
		}
		if stop != begun.Stop || begun.Left == nil {
			begun.Stop, begun.Left = stop, map[string]snapshot.Version{}
		}
		open, err := s.stageSettled(ctx, scratch, begun)
		if err != nil {
			return nil, err
		}
		if len(open) > 0 {
			return open, record.SaveDurably(resolutionFile(s.Workspace), begun)
		}
		// git rebase --continue would take the message's lines that begin with # for comments.
		if staged, _ := scratch.Staged(ctx, "HEAD"); operation == "rebase" && stop != "" && len(staged) > 0 {
			if err := inScratch(scratch, "commit", "--quiet", "--cleanup=verbatim", "--allow-empty-message", "-C", stop).Run(ctx); err != nil {
				return nil, err
			}
		}
		err = inScratch(scratch, operation, "--continue").Run(ctx)
		if unmerged, _ := scratch.Git("ls-files", "--unmerged").Line(ctx); err != nil && unmerged == "" {
			return nil, err
		}
	}
	return nil, nil
}

// stageSettled stages the files that were edited and hold no conflict markers, and returns those still open.
// A conflict that git cannot mark (a binary file, a deletion) stays open while untouched: nobody has chosen yet.
func (s *syncer) stageSettled(ctx context.Context, scratch *git.Repo, begun resolution) (open []string, err error) {
	status, err := scratch.Status(ctx, git.StatusOptions{})
	if err != nil {
		return nil, err
	}
	var settled []string
	for _, entry := range status.Entries {
		if entry.Untracked {
			continue
		}
		file, err := snapshot.Read(scratch.Abs(entry.Path))
		if err != nil {
			return nil, err
		}
		left, seen := begun.Left[entry.Path]
		untouched := entry.Conflicted && (!seen || left == file.Version)
		marked := hasNewMarkers(ctx, scratch, entry.Path, file.Content, begun.Stop)
		switch {
		case untouched && marked && s.settleLedger(ctx, scratch, entry.Path):
			settled = append(settled, entry.Path)
		case untouched:
			begun.Left[entry.Path] = file.Version
			open = append(open, entry.Path)
		case marked:
			open = append(open, entry.Path)
		case entry.Conflicted || entry.Unstaged != '.' && !entry.Submodule:
			settled = append(settled, entry.Path)
		}
	}
	return open, scratch.AddFiles(ctx, settled)
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7,}|>{7,}) `)

// hasNewMarkers allows for a file that shows conflict markers on purpose.
func hasNewMarkers(ctx context.Context, scratch *git.Repo, path string, content []byte, picked string) bool {
	count := len(conflictMarker.FindAllIndex(content, -1))
	return count > 0 && !slices.ContainsFunc([]string{"HEAD", picked}, func(commit string) bool {
		side, _ := scratch.Git("cat-file", "blob", commit+":"+path).Output(ctx) // a missing side has none
		return len(conflictMarker.FindAllIndex(side, -1)) >= count
	})
}

func (s *syncer) settleLedger(ctx context.Context, scratch *git.Repo, path string) bool {
	if !s.isLedger(path) {
		return false
	}
	var stages [4][]byte
	for stage := 1; stage <= 3; stage++ { // a missing stage is an empty side
		stages[stage], _ = scratch.Git("cat-file", "--filters", fmt.Sprintf(":%d:%s", stage, path)).Output(ctx)
	}
	theirs, ours := stages[2], stages[3]
	if scratch.Operation(ctx) == "merge" {
		theirs, ours = ours, theirs
	}
	merged, clean := lines.JoinLedgers(stages[1], theirs, ours)
	return clean && os.WriteFile(scratch.Abs(path), merged, 0o666) == nil
}
