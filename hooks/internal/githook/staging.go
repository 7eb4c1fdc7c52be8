package githook

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// noteStaging records who staged what, and whether by a sweep. It runs after git
// has released the index, so it may also see what a neighbour staged just now;
// that neighbour's own hook then sets the record right.
func (h *hook) noteStaging(ctx context.Context) error {
	verb := h.command.Verb
	if verb == "checkout" || verb == "switch" {
		h.forgetBranch()
	}
	if h.onlyRefreshesIndex() || !h.onSharedIndex() {
		return nil
	}
	var announced []string
	command := text.Clip("git "+text.Quote(append([]string{verb}, h.command.Args...)...), 80)
	err := h.w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		staged, err := h.w.Repo.Staged(ctx, "HEAD")
		if err != nil {
			return err
		}
		hows, err := h.classify(ctx, staged)
		if err != nil {
			return err
		}
		before := maps.Clone(stagings)
		clear(stagings)
		head := sync.OnceValue(func() string { id, _ := h.w.Repo.Head(ctx); return id })
		for _, change := range staged {
			known, seen := before.Of(change)
			if known.How == journal.Unmerged && known.Head != head() {
				seen = false // that conflict was part of an earlier merge
			}
			fresh := journal.Staging{
				Blob: change.New, How: hows[change.Path], Writer: h.w.Writer, Verb: verb, Command: command,
				Time: time.Now(), Head: head(),
			}
			replacesKnown := fresh.How == journal.Named && known.How != journal.Unmerged && known.How != journal.Taken
			switch {
			case change.Unmerged && !seen:
				fresh.How = journal.Unmerged
				stagings[change.Path] = fresh
			case seen && !replacesKnown:
				stagings[change.Path] = known
			case fresh.How != "":
				stagings[change.Path] = fresh
				if fresh.How != journal.Indirect && fresh.How != journal.FromTree {
					announced = append(announced, change.Path)
				}
			}
		}
		return nil
	})
	recorder.AnnounceStaged(h.w, announced, command)
	return err
}

// onlyRefreshesIndex reports whether the calling command writes the index without staging anything in it.
func (h *hook) onlyRefreshesIndex() bool {
	switch h.command.Verb {
	case "status", "diff", "commit", "describe", "write-tree", "diff-files", "diff-index":
		return true
	case "update-index":
		return h.command.Has("refresh", "really-refresh")
	}
	return false
}

func (h *hook) forgetBranch() {
	if h.w.Named() {
		h.w.ForgetBranch()
	}
}

func (h *hook) onSharedIndex() bool {
	index, _ := disk.Resolve(h.w.Repo.Index)
	return index == h.w.Repo.SharedIndex()
}

// classify says how the calling command would have staged each change. One that it cannot have staged gets "".
func (h *hook) classify(ctx context.Context, staged []git.Change) (map[string]journal.How, error) {
	command, sorted := h.command, h.sortPathspecs(h.command.Operands, staged)
	byPath := command.Verb == "add" || command.Verb == "commit"
	if !byPath || command.Has("patch", "interactive", "edit", "pathspec-from-file") {
		return h.classifyIndirect(sorted, staged), nil
	}
	hows := map[string]journal.How{}
	var err error
	if len(sorted.Sweeps) > 0 || len(command.Operands) == 0 {
		err = h.classifySwept(ctx, staged, hows)
	} else {
		err = h.classifyDirectories(ctx, sorted.Directories, staged, hows)
	}
	for _, path := range sorted.Files {
		hows[path] = journal.Named
	}
	if err == nil {
		err = h.classifyStars(ctx, sorted, staged, hows)
	}
	return hows, err
}

// classifyIndirect is classify for a command that does not stage the files on disk as they are.
func (h *hook) classifyIndirect(sorted options.Pathspecs, staged []git.Change) map[string]journal.How {
	verb, sweeps := h.command.Verb, len(sorted.Sweeps) > 0
	restores := verb == "reset" || verb == "restore" || verb == "checkout"
	restoresByPattern := restores && sweeps
	how := journal.Indirect
	if verb == "read-tree" || restoresByPattern {
		how = journal.FromTree
	}
	// A command that stages by path must not vouch for the rest of the index.
	hasPaths := len(sorted.Files) > 0 || h.command.Dashes >= 0
	restoresByPath := restores && hasPaths
	byPath := restoresByPath || verb == "rm" || verb == "mv"
	reach, hows := git.NewPathSet(slices.Concat(sorted.Files, sorted.Directories)), map[string]journal.How{}
	for _, change := range staged {
		movedAway := verb == "mv" && !change.New.Exists()
		if !byPath || sweeps || movedAway || reach.Covers(change.Path) {
			hows[change.Path] = how
		}
	}
	return hows
}

// classifySwept marks what a git add or git commit has taken by a pattern, or with no pathspec at all.
func (h *hook) classifySwept(ctx context.Context, staged []git.Change, hows map[string]journal.How) (err error) {
	command := h.command
	if len(command.Operands) > 0 {
		if staged, err = h.w.Repo.From(h.w.Paths.Dir).Staged(ctx, "HEAD", command.Operands...); err != nil {
			return err
		}
	}
	// add -u and commit -a take no new files, so those are a neighbour's.
	takesNewFiles := !command.Has("update")
	if command.Verb == "commit" {
		takesNewFiles = len(command.Operands) > 0
	}
	for _, change := range staged {
		if change.Old.Exists() || takesNewFiles {
			hows[change.Path] = journal.Swept
		}
	}
	return nil
}

// classifyDirectories lets a directory pass when every change under it is known to be the caller's.
func (h *hook) classifyDirectories(
	ctx context.Context, dirs []string, staged []git.Change, hows map[string]journal.How,
) error {
	under := git.NewPathSet(dirs)
	entries := git.Entries(lists.Filter(staged, func(change git.Change) bool { return under.Covers(change.Path) }))
	if len(entries) == 0 {
		return nil
	}
	h.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, h.w))
	named, err := rules.DirectoryIsNamed(ctx, h.w, dirs, entries)
	how := journal.Swept
	if named {
		how = journal.Named
	}
	for _, entry := range entries {
		hows[entry.Path] = how
	}
	return err
}

func (h *hook) sortPathspecs(typed []string, staged []git.Change) options.Pathspecs {
	known := git.NewPathSet(git.ChangedPaths(staged))
	return options.SortPathspecs(h.w.Repo, h.w.Paths.Dir, typed, func(path string) bool { return known[path] })
}
