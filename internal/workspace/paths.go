package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
)

// Relative turns a path as typed into one relative to the root. A symlink at its end is not followed.
func (w *Workspace) Relative(typed string) (string, error) {
	if typed == "" {
		return "", failure.New(failure.Usage, "a path is empty")
	}
	absolute := disk.From(w.Dir, typed)
	resolved, err := disk.ResolveParent(absolute)
	if err != nil {
		return "", err
	}
	if whole, _ := disk.Resolve(absolute); whole == w.Repo.Root {
		return ".", nil
	}
	path, inside := w.InTree(resolved)
	if _, below := disk.Within(w.Repo.Root, resolved); below && !inside {
		return "", failure.New(failure.General, "%q is in a git directory, which is outside the working tree", typed)
	} else if !inside {
		return "", failure.New(failure.General, "%q is outside the working tree %q", typed, w.Repo.Root)
	}
	return path, nil
}

// InTree makes a resolved path relative to the root, unless it is outside the tree or in a git directory.
func (w *Workspace) InTree(resolved string) (string, bool) {
	path, inside := disk.Within(w.Repo.Root, resolved)
	return path, inside && !slices.Contains(strings.Split(path, "/"), ".git")
}

// Relatives is Relative for a list, without repeats.
func (w *Workspace) Relatives(typed []string) ([]string, error) {
	paths := make([]string, 0, len(typed))
	seen := map[string]bool{}
	for _, name := range typed {
		path, err := w.Relative(name)
		if err != nil {
			return nil, err
		}
		if !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	return paths, nil
}

// Typed returns a path as the caller would type it.
func (w *Workspace) Typed(path string) string {
	_, callerInside := disk.Within(w.Repo.Root, w.Dir)
	if relative, below := disk.Within(w.Dir, w.Repo.Abs(path)); below || callerInside {
		return relative
	}
	return w.Repo.Abs(path)
}

// Shown is Typed, made safe for a terminal.
func (w *Workspace) Shown(path string) string { return text.Name(w.Typed(path)) }

// AllTyped is Typed for a list.
func (w *Workspace) AllTyped(paths []string) []string {
	typed := make([]string, len(paths))
	for i, path := range paths {
		typed[i] = w.Typed(path)
	}
	return typed
}

// Arguments returns paths ready to end a pasted command. A long list becomes a placeholder.
func (w *Workspace) Arguments(paths ...string) string {
	if len(paths) > 20 || len(paths) == 0 {
		return "FILE..."
	}
	typed := w.AllTyped(paths)
	for i, path := range typed {
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
			typed[i] = "./" + path
		}
	}
	return text.Quote(typed...)
}

// Pathspecs is Arguments for a git command, to which brackets and stars would be patterns.
func (w *Workspace) Pathspecs(paths ...string) string {
	if len(paths) > 20 || len(paths) == 0 {
		return "-- FILE..."
	}
	typed := w.AllTyped(paths)
	for i, path := range typed {
		if strings.ContainsAny(path, `*?[\`) || strings.HasPrefix(path, ":") {
			typed[i] = ":(literal)" + path
		}
	}
	return "-- " + text.Quote(typed...)
}

// Owner returns the workspace of the submodule or nested repository that holds path, or w itself.
func (w *Workspace) Owner(ctx context.Context, path string) *Workspace {
	if !strings.Contains(path, "/") {
		return w
	}
	repo, err := git.Find(ctx, filepath.Dir(w.Repo.Abs(path)))
	if err != nil || len(repo.Root) <= len(w.Repo.Root) {
		return w
	}
	return New(w.Console, repo, LenientConfig(w.Console, repo.Root), writer.Identity{Name: w.Writer}, w.Dir)
}

// CheckExist refuses a named path that is neither on disk nor among the changes, which is a typo.
func (w *Workspace) CheckExist(status *git.Status, paths []string) error {
	for _, path := range paths {
		if !status.Touches(path) && !disk.Exists(w.Repo.Abs(path)) {
			return failure.New(failure.General, "%s does not exist; nothing was changed", w.Shown(path))
		}
	}
	return nil
}

// CheckNotNested refuses a path that another repository answers for.
func (w *Workspace) CheckNotNested(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		if owner := w.Owner(ctx, path); owner != w {
			return failure.New(failure.General, "%q belongs to the repository in %q", w.Typed(path), owner.Repo.Root).
				Fix("run the command there, with -C %s", text.Quote(owner.Repo.Root))
		}
	}
	return nil
}
