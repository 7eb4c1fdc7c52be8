package console

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Paths converts between paths as the caller types them and paths relative to the root of a working tree.
type Paths struct {
	Root string
	Dir  string // where the caller stands
	// Elsewhere says that Dir is not in this working tree, so that a command must name it with -C.
	Elsewhere bool
}

func (p Paths) abs(path string) string { return filepath.Join(p.Root, filepath.FromSlash(path)) }

// Relative turns a path as typed into one relative to the root. A symlink at its end is not followed.
func (p Paths) Relative(typed string) (string, error) {
	if typed == "" {
		return "", failure.New(failure.Usage, "a path is empty")
	}
	absolute := disk.From(p.Dir, typed)
	resolved, err := disk.ResolveParent(absolute)
	if err != nil {
		return "", err
	}
	if whole, _ := disk.Resolve(absolute); whole == p.Root {
		return ".", nil
	}
	path, inside := p.InTree(resolved)
	if _, below := disk.Within(p.Root, resolved); below && !inside {
		return "", failure.New(failure.General, "%q is in a git directory, which is outside the working tree", typed)
	} else if !inside {
		return "", failure.New(failure.General, "%q is outside the working tree %q", typed, p.Root)
	}
	return path, nil
}

// InTree makes a resolved path relative to the root, unless it is outside the tree or in a git directory.
func (p Paths) InTree(resolved string) (string, bool) {
	path, inside := disk.Within(p.Root, resolved)
	return path, inside && !slices.Contains(strings.Split(path, "/"), ".git")
}

// Relatives is Relative for a list, without repeats.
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
	return paths, nil
}

// Typed returns a path as the caller would type it.
func (p Paths) Typed(path string) string {
	_, callerInside := disk.Within(p.Root, p.Dir)
	if relative, below := disk.Within(p.Dir, p.abs(path)); below || callerInside {
		return relative
	}
	return p.abs(path)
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
		return Paths{Root: p.Root, Dir: p.Root}.Offer("-C "+text.Quote(p.Root)+" "+command, paths...)
	}
	return "cotenant " + command + " " + p.Arguments(paths...)
}
