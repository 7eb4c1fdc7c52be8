package share

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Selection is the changed files that a command's paths stand for.
type Selection struct {
	Entries []git.Entry // to be taken whole
	// mixed lists directories that hold the caller's changes and others' too. Only the caller's are taken.
	mixed     []string
	unchanged []string
}

// Select resolves typed paths to changed files, and refuses a sweep.
// command is the cotenant command that was given them.
// A directory stands for the caller's changes under it.
func Select(ctx context.Context, w *workspace.Workspace, typed []string, command string) (*Selection, error) {
	return resolve(ctx, w, typed, command, true)
}

// SelectWhole is Select for a command that takes only whole files.
// A directory with anybody else's changes is then a sweep.
func SelectWhole(ctx context.Context, w *workspace.Workspace, typed []string, command string) (*Selection, error) {
	return resolve(ctx, w, typed, command, false)
}

func resolve(
	ctx context.Context, w *workspace.Workspace, typed []string, command string, maySplit bool,
) (*Selection, error) {
	var paths, patterns, sweeps, directories []string
	asTyped := map[string]string{}
	for _, name := range typed {
		if name == ":/" || name == ":" {
			paths, sweeps = append(paths, "."), append(sweeps, name)
			continue
		}
		path, err := w.Paths.Relative(name)
		if err != nil {
			return nil, err
		}
		if err := w.CheckNotNested(ctx, path); err != nil {
			return nil, err
		}
		paths, asTyped[path] = append(paths, path), name
		if path == "." || filepath.Clean(name) == "." {
			sweeps = append(sweeps, name)
		}
	}
	paths = w.Repo.WithOtherNames(throughLinks(ctx, w, paths))
	namesSubmodule := slices.ContainsFunc(paths, func(path string) bool {
		return path != "." && disk.Exists(w.Repo.Abs(path+"/.git"))
	})
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths, Submodules: namesSubmodule})
	if err == nil && maySplit {
		status, err = branches.Overlay(ctx, w, status, paths)
	}
	if err != nil {
		return nil, err
	}
	chosen := &Selection{}
	var swept []git.Entry
	for _, path := range paths {
		entry, listed := status.Find(path)
		under := status.Under(path)
		switch {
		case listed:
			chosen.Entries = append(chosen.Entries, entry)
			if !entry.Submodule && !disk.IsDir(w.Repo.Abs(path)) { // a file has taken a directory's place
				chosen.Entries = append(chosen.Entries, under...)
			}
		case len(under) > 0:
			swept, directories = append(swept, under...), append(directories, path)
		case !disk.Exists(w.Repo.Abs(path)) && strings.ContainsAny(asTyped[path], "*?["):
			patterns, sweeps = append(patterns, path), append(sweeps, asTyped[path])
		default:
			chosen.unchanged = append(chosen.unchanged, path)
		}
	}
	if len(patterns) > 0 {
		matched, err := w.Repo.Status(ctx, git.StatusOptions{Pathspecs: git.Pathspecs{Words: patterns}})
		if err == nil && maySplit && len(matched.Entries) > 0 {
			matched, err = branches.Overlay(ctx, w, matched, git.Paths(matched.Entries))
		}
		if err != nil {
			return nil, err
		}
		swept = append(swept, matched.Entries...)
		if len(matched.Entries) == 0 {
			chosen.unchanged = append(chosen.unchanged, patterns...)
		}
	}
	if err := checkKnown(ctx, w, chosen.unchanged); err != nil {
		return nil, err
	}
	files, err := attribution.Inspect(ctx, w, swept)
	if err != nil {
		return nil, err
	}
	someOwn := slices.ContainsFunc(files, func(file *attribution.File) bool { return file.ChangedBy(w.Writer, true) })
	switch {
	case len(swept) == 0:
	case len(sweeps) == 0 && rules.AllOwn(ctx, w, directories, files):
	case len(sweeps) == 0 && someOwn && maySplit && w.Config.Staging.Sweep.MayRefuse():
		chosen.mixed, swept = directories, nil
	default:
		verb, _, _ := strings.Cut(command, " ")
		typedCommand := "cotenant " + verb + " " + text.Quote(slices.Concat(sweeps, w.Paths.AllTyped(directories))[0])
		sweep := rules.Sweep{Command: typedCommand, Entries: swept, Instead: command, Outcome: "nothing was changed"}
		if err := rules.CheckSweep(ctx, w, sweep); err != nil {
			return nil, err
		}
	}
	chosen.Entries = append(chosen.Entries, swept...)
	slices.SortFunc(chosen.Entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	chosen.Entries = slices.Compact(chosen.Entries)
	return chosen, refuseTwins(w, git.Paths(chosen.Entries))
}

// refuseTwins refuses a file that git tracks under two names, as its content would be committed for both.
func refuseTwins(w *workspace.Workspace, paths []string) error {
	for _, path := range paths {
		if twin := w.Repo.TrackedTwin(path); twin != "" {
			return failure.New(failure.Conflict,
				"git tracks both %s and %s, which are one file, as this volume ignores case; nothing was changed",
				w.Paths.Shown(path), w.Paths.Shown(twin)).
				About(path, twin).
				Fix("drop one of the names, and then run the command again: git rm --cached %s", w.Paths.Pathspecs(path))
		}
	}
	return nil
}

// StagedOnly reports whether the index holds a version of a file that is neither committed nor on disk.
func StagedOnly(entry git.Entry) bool {
	return entry.Staged != '.' && entry.Unstaged != '.' && entry.Index.Exists()
}

// checkKnown tells a clean file from a typo or an ignored one.
func checkKnown(ctx context.Context, w *workspace.Workspace, unchanged []string) error {
	if len(unchanged) == 0 {
		return nil
	}
	tracked, err := w.Repo.IndexBlobs(ctx, unchanged...)
	if err != nil {
		return err
	}
	masked, err := w.Repo.Masked(ctx, unchanged...)
	if err != nil {
		return err
	}
	stack := w.Journal.StackOf(w.Writer)
	for _, path := range unchanged {
		switch {
		case slices.Contains(masked, path) && differs(ctx, w, path, tracked[path]):
			return failure.New(failure.General, "%s has changed, but git was told to overlook it; nothing was changed",
				w.Paths.Shown(path)).
				About(path).
				Fix("to have git see it again: git update-index --no-assume-unchanged -- %[1]s && "+
					"git update-index --no-skip-worktree -- %[1]s", text.Quote(w.Paths.AllTyped([]string{path})[0]))
		case tracked[path].Exists() || stack.Touches(path) || disk.IsDir(w.Repo.Abs(path)):
		case disk.Exists(w.Repo.Abs(path)):
			return failure.New(failure.General, "%s is ignored by git; nothing was changed", w.Paths.Shown(path)).
				About(path).
				Fix("to track it anyway: git add -f %s", w.Paths.Pathspecs(path))
		default:
			return failure.New(failure.General, "%s does not exist, and git does not track it; nothing was changed",
				w.Paths.Shown(path)).
				About(path).
				Fix("see what has changed: cotenant status")
		}
	}
	return nil
}

func differs(ctx context.Context, w *workspace.Workspace, path string, staged git.Blob) bool {
	same, _ := rules.OnDisk(ctx, w, git.Change{Path: path, New: staged})
	return !same && disk.Exists(w.Repo.Abs(path))
}

// throughLinks puts in the place of each named symlink the changed file that it leads to.
// A link that has itself changed stands only for itself.
func throughLinks(ctx context.Context, w *workspace.Workspace, paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		if _, err := os.Readlink(w.Repo.Abs(path)); err != nil {
			continue
		}
		resolved, err := disk.Resolve(w.Repo.Abs(path))
		target, inside := w.Paths.InTree(resolved)
		if err != nil || !inside || disk.IsDir(resolved) || slices.Contains(all, target) {
			continue
		}
		status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: []string{path, target}})
		if err == nil && !status.Touches(path) && status.Touches(target) {
			w.Console.Note("%s is a link, so it stands for %s", w.Paths.Shown(path), w.Paths.Shown(target))
			all[slices.Index(all, path)] = target
		}
	}
	return all
}
