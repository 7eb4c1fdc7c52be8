package console

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Paths converts between paths as the caller types them and paths relative to the root of a working tree.
type Paths struct {
	Repo *git.Repo
	Dir  string // where the caller stands
	// Elsewhere says that Dir is not in this working tree, so that a command must name it with -C.
	Elsewhere bool
}

// Relative turns a path as typed into its name in the repository. A symlink at its end is not followed.
func (p Paths) Relative(typed string) (string, error) {
	if typed == "" {
		return "", failure.New(failure.Usage, "a path is empty")
	}
	absolute := spelling.Of(typed).From(p.Dir)
	resolved, err := disk.ResolveParent(absolute)
	if err != nil {
		return "", err
	}
	if whole, _ := disk.Resolve(absolute); whole == p.Repo.Root {
		return ".", nil
	}
	path, inside := p.InTree(resolved)
	if _, below := disk.Within(p.Repo.Root, resolved); below && !inside {
		return "", failure.New(failure.General, "%q is in a git directory, which is outside the working tree", typed)
	} else if !inside {
		return "", failure.New(failure.General, "%q is outside the working tree %q", typed, p.Repo.Root)
	}
	return path, nil
}

// InTree gives a resolved path its name in the repository, unless it is outside the tree or in a git directory.
func (p Paths) InTree(resolved string) (string, bool) {
	path, inside := disk.Within(p.Repo.Root, resolved)
	if !inside || slices.Contains(strings.Split(path, "/"), ".git") {
		return path, false
	}
	return p.Repo.Name(path), true
}

// Relatives is Relative for a list, without repeats. It adds what else git calls the same files.
func (p Paths) Relatives(typed []string) ([]string, error) {
	paths := make([]string, 0, len(typed))
	seen := map[string]bool{}
	for _, name := range typed {
		path, err := p.Relative(name)
		if err != nil {
			return nil, err
		}
		if !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	return p.Repo.WithOtherNames(paths), nil
}

// Typed returns a path as the caller would type it.
func (p Paths) Typed(path string) string {
	_, callerInside := disk.Within(p.Repo.Root, p.Dir)
	if relative, below := disk.Within(p.Dir, p.Repo.Abs(path)); below || callerInside {
		return relative
	}
	return p.Repo.Abs(path)
}

// Shown is Typed, made safe for a terminal.
func (p Paths) Shown(path string) string { return text.Name(p.Typed(path)) }

// AllTyped is Typed for a list.
func (p Paths) AllTyped(paths []string) []string {
	typed := make([]string, len(paths))
	for i, path := range paths {
		typed[i] = p.Typed(path)
	}
	return typed
}

// Arguments returns paths ready to end a pasted command. A long list becomes a placeholder.
func (p Paths) Arguments(paths ...string) string {
	if len(paths) > 20 || len(paths) == 0 {
		return "FILE..."
	}
	typed := p.AllTyped(paths)
	for i, path := range typed {
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
			typed[i] = "./" + path
		}
	}
	return text.Quote(typed...)
}

// Pathspecs is Arguments for a git command, to which brackets and stars would be patterns.
func (p Paths) Pathspecs(paths ...string) string {
	if len(paths) > 20 || len(paths) == 0 {
		return "-- FILE..."
	}
	typed := p.AllTyped(paths)
	for i, path := range typed {
		if strings.ContainsAny(path, `*?[\`) || strings.HasPrefix(path, ":") {
			typed[i] = ":(literal)" + path
		}
	}
	return "-- " + text.Quote(typed...)
}

// Offer returns a cotenant command on paths that works from where the caller stands.
func (p Paths) Offer(command string, paths ...string) string {
	if p.Elsewhere {
		return Paths{Repo: p.Repo, Dir: p.Repo.Root}.Offer("-C "+text.Quote(p.Repo.Root)+" "+command, paths...)
	}
	return "cotenant " + command + " " + p.Arguments(paths...)
}
