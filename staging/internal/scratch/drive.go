package scratch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Drive merges ledgers and carries the rebase or merge on until it ends, or returns the files that need a person.
func (t *Worktree) Drive(ctx context.Context) ([]string, error) {
	for operation := t.Repo.Operation(ctx); operation != ""; operation = t.Repo.Operation(ctx) {
		stop, err := t.Repo.Resolve(ctx, strings.ToUpper(strings.ReplaceAll(operation, "-", "_"))+"_HEAD")
		if err != nil {
			return nil, err
		}
		if stop != t.Begun.Stop || t.Begun.Left == nil {
			t.Begun.Stop, t.Begun.Left = stop, map[string]snapshot.Version{}
		}
		open, err := t.stageSettled(ctx)
		if err == nil && len(open) == 0 {
			open, err = t.brokenFiles(ctx)
		}
		if err != nil {
			return nil, err
		}
		if len(open) > 0 {
			return open, t.save()
		}
		if err := t.goOn(ctx, operation); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// goOn commits what is staged, and lets git run until it next stops.
func (t *Worktree) goOn(ctx context.Context, operation string) error {
	steps := t.rebaseSteps()
	if staged, _ := t.Repo.Staged(ctx, "HEAD"); operation == "rebase" && len(staged) > 0 {
		// git rebase --continue would take the message's lines that begin with # for comments.
		commit := []string{"commit", "--quiet", "--cleanup=verbatim", "--allow-empty-message"}
		var err error
		if endsInCheck(steps) { // the commit is made, and its manifest has been repaired
			err = t.run(ctx, append(commit, "--amend", "--allow-empty", "--no-edit")...)
		} else if t.Begun.Stop != "" {
			err = t.run(ctx, append(commit, "-C", t.Begun.Stop)...)
		}
		if err != nil {
			return err
		}
	}
	err := t.run(ctx, operation, "--continue")
	unmerged, _ := t.Repo.Git("ls-files", "--unmerged").Line(ctx)
	now := t.rebaseSteps()
	reachedNextCheck := len(now) > len(steps) && endsInCheck(now)
	if unmerged != "" || reachedNextCheck {
		return nil
	}
	return err
}

// rebaseSteps lists the steps that a rebase in progress has taken.
func (t *Worktree) rebaseSteps() []string {
	done, _ := os.ReadFile(filepath.Join(t.Repo.Dir, "rebase-merge", "done"))
	return lines.Split(done)
}

// endsInCheck reports whether a rebase stands at the stop that Rebase puts after each commit.
func endsInCheck(steps []string) bool {
	if len(steps) == 0 {
		return false
	}
	last := strings.TrimSpace(steps[len(steps)-1])
	isPick := strings.HasPrefix(last, "p") // its subject may end in any word
	return strings.HasSuffix(last, " false") && !isPick
}

// brokenFiles lists the staged files that parse on both sides, but not as git or a person merged them.
func (t *Worktree) brokenFiles(ctx context.Context) ([]string, error) {
	tree, err := t.Repo.WriteTree(ctx)
	if err != nil {
		return nil, err
	}
	broken, err := t.w.WithRepo(t.Repo).Merges().Broken(ctx, t.Begun.Upstream, t.Begun.Head, tree)
	var paths []string
	for _, file := range broken {
		t.w.Console.Note("%s: %v", text.Name(file.Path), file.Reason)
		paths = append(paths, file.Path)
	}
	return paths, err
}

// stageSettled stages the files that were edited and hold no conflict markers, and returns those still open.
// A conflict that git cannot mark (a binary file, a deletion) stays open while untouched: nobody has chosen yet.
func (t *Worktree) stageSettled(ctx context.Context) (open []string, err error) {
	status, err := t.Repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return nil, err
	}
	var settled []string
	for _, entry := range status.Entries {
		if entry.Untracked {
			continue
		}
		file, err := snapshot.Read(t.Repo.Abs(entry.Path))
		if err != nil {
			return nil, err
		}
		left, seen := t.Begun.Left[entry.Path]
		edited := seen && left != file.Version
		untouched := entry.Conflicted && !edited
		marked := t.hasNewMarkers(ctx, entry.Path, file.Content)
		switch {
		case untouched && marked && t.settle(ctx, entry.Path):
			settled = append(settled, entry.Path)
		case untouched:
			t.Begun.Left[entry.Path] = file.Version
			open = append(open, entry.Path)
		case marked:
			open = append(open, entry.Path)
		case entry.Conflicted, entry.Unstaged != '.' && !entry.Submodule:
			settled = append(settled, entry.Path)
		}
	}
	return open, t.Repo.AddFiles(ctx, settled)
}

var conflictMarker = text.Pattern(`(?m)^(<{7,}|>{7,}) `)

// hasNewMarkers allows for a file that shows conflict markers on purpose.
func (t *Worktree) hasNewMarkers(ctx context.Context, path string, content []byte) bool {
	count := len(conflictMarker().FindAllIndex(content, -1))
	return count > 0 && !slices.ContainsFunc([]string{"HEAD", t.Begun.Stop}, func(commit string) bool {
		side, _ := t.Repo.Git("cat-file", "blob", commit+":"+path).Output(ctx) // a missing side has none
		return len(conflictMarker().FindAllIndex(side, -1)) >= count
	})
}

// settle merges a file that git could not, if it is of a kind that has a merge of its own.
func (t *Worktree) settle(ctx context.Context, path string) bool {
	if !t.w.Config.OnlyGrows(path) && !document.FormatOf(path).HasKeys() {
		return false
	}
	var stages [4][]byte
	for stage := 1; stage <= 3; stage++ { // a missing stage is an empty side
		stages[stage], _ = t.Repo.Git("cat-file", "--filters", fmt.Sprintf(":%d:%s", stage, path)).Output(ctx)
	}
	theirs, ours := stages[2], stages[3]
	if t.Repo.Operation(ctx) == "merge" {
		theirs, ours = ours, theirs
	}
	sides := merge.Sides{Base: stages[1], Theirs: theirs, Ours: ours, Diverged: true}
	merged, clean, _ := t.w.Merges().File(ctx, path, sides) // after a failure the conflict stays open
	return clean && os.WriteFile(t.Repo.Abs(path), merged, 0o666) == nil
}
