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
	onlyRefreshes := slices.Contains([]string{"status", "diff", "commit", "describe", "write-tree", "diff-files", "diff-index"}, verb) ||
		verb == "update-index" && h.command.Has("refresh", "really-refresh")
	if onlyRefreshes || !h.onSharedIndex() {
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
			seen = seen && (known.How != journal.Unmerged || known.Head == head())
			fresh := journal.Staging{Blob: change.New, How: hows[change.Path], Writer: h.w.Writer, Command: command, Time: time.Now(), Head: head()}
			switch {
			case change.Unmerged && !seen:
				fresh.How = journal.Unmerged
				stagings[change.Path] = fresh
			case seen && (fresh.How != journal.Named || known.How == journal.Unmerged || known.How == journal.Taken):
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
	hows := map[string]journal.How{}
	command := h.command
	byPath := command.Verb == "add" || command.Verb == "commit"
	if !byPath || command.Has("patch", "interactive", "edit", "pathspec-from-file") {
		// Commands that stage by path must not vouch for the rest of the index.
		scoped := slices.Contains([]string{"reset", "restore", "checkout", "rm", "mv"}, command.Verb)
		sorted := h.sortPathspecs(command.Operands, staged)
		reach := git.NewPathSet(slices.Concat(sorted.Files, sorted.Directories))
		how := journal.Indirect
		if command.Verb == "read-tree" || len(sorted.Sweeps) > 0 && scoped && command.Verb != "rm" && command.Verb != "mv" {
			how = journal.FromTree
		}
		scoped = scoped && len(sorted.Sweeps) == 0 && (len(sorted.Files) > 0 || command.Dashes >= 0 || command.Verb == "rm" || command.Verb == "mv")
		for _, change := range staged {
			if !scoped || reach.Covers(change.Path) || command.Verb == "mv" && !change.New.Exists() {
				hows[change.Path] = how
			}
		}
		return hows, nil
	}
	sorted := h.sortPathspecs(command.Operands, staged)
	if len(sorted.Sweeps) > 0 || len(command.Operands) == 0 {
		swept := staged
		if len(command.Operands) > 0 {
			var err error
			if swept, err = h.w.Repo.From(h.w.Paths.Dir).Staged(ctx, "HEAD", command.Operands...); err != nil {
				return nil, err
			}
		}
		for _, change := range swept {
			// -u and commit -a take no new files, so those are a neighbour's.
			if change.Old.Exists() || command.Verb == "add" && !command.Has("update") || len(command.Operands) > 0 && command.Verb == "commit" {
				hows[change.Path] = journal.Swept
			}
		}
	} else if err := h.classifyDirectories(ctx, sorted.Directories, staged, hows); err != nil {
		return nil, err
	}
	for _, path := range sorted.Files {
		hows[path] = journal.Named
	}
	return hows, nil
}

// classifyDirectories lets a directory pass when every change under it is known to be the caller's.
func (h *hook) classifyDirectories(ctx context.Context, dirs []string, staged []git.Change, hows map[string]journal.How) error {
	under := git.NewPathSet(dirs)
	entries := git.Entries(lists.Filter(staged, func(change git.Change) bool { return under.Covers(change.Path) }))
	if len(entries) == 0 {
		return nil
	}
	h.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, h.w))
	named, err := rules.DirectoryIsNamed(ctx, h.w, entries)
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
	return options.SortPathspecs(h.w.Repo.Root, h.w.Paths.Dir, typed, func(path string) bool { return known[path] })
}
