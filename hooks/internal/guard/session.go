// Package guard judges a shell command or an edit by what it would destroy now.
package guard

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Session judges for one writer. It opens each repository that a command reaches.
type Session struct {
	console  *console.Console
	identity writer.Identity
	dir      string
	trees    map[string]*Tree
	checking bool
	aliases  int
	underway bool                // a command has been seen, whose failure may have stopped the rest
	madeFrom map[string][]string // for each file that the command has written so far, those that it read for that
	piped    []string            // the files that the open pipeline has read
	Outcome
}

// An Outcome is what a command that passed may do.
type Outcome struct {
	Trees      []*Tree
	Background bool
}

// A Tree is what a command may do in one working tree. Paths are relative to its root.
type Tree struct {
	Workspace *workspace.Workspace
	Reads     []string
	// EarlyReads come before a program of unknown length, so they show the files as they are before the call.
	EarlyReads  []string
	FirstReads  []string          // those that it prints even if it fails
	Named       []string          // it writes these
	Moves       map[string]string // new path to old
	Foreseen    map[string]string // the content that it should leave in a file
	Creates     []string          // it makes repositories there
	BackUpFirst []string          // to be saved before it runs
	Anywhere    bool              // it may write what cannot be told
	Switches    bool
	Stashes     bool
	Picks       bool
	RunsVCS     bool // it runs git or cotenant, which may ask what it has done so far

	// What earlier parts of the same command will have done.
	committed  bool
	integrated bool
	stashed    int
	unforeseen map[string]int // by path, the writes whose result cannot be told

	isHome func() bool // the caller stands in this tree
}

// offer returns a cotenant command on paths that works from where the caller stands.
func (t *Tree) offer(command string, paths ...string) string {
	if t.isHome() {
		return "cotenant " + command + " " + t.Workspace.Paths.Arguments(paths...)
	}
	there := console.Paths{Root: t.Workspace.Repo.Root, Dir: t.Workspace.Repo.Root}
	return "cotenant -C " + text.Quote(there.Dir) + " " + command + " " + there.Arguments(paths...)
}

// Summary says in a few words why the command passes.
func (o Outcome) Summary() string {
	summary := "it destroys no uncommitted work"
	for _, tree := range o.Trees {
		if tree.Anywhere {
			return "what it writes cannot be told in advance; under an agent it runs after a snapshot of the uncommitted files"
		} else if len(tree.BackUpFirst) > 0 {
			summary = "it replaces only work that is yours, read by you, generated or ignored"
		}
	}
	return summary
}

// NewSession starts in dir, which must be absolute and free of symlinks.
func NewSession(console *console.Console, identity writer.Identity, dir string) *Session {
	return &Session{console: console, identity: identity, dir: dir, trees: map[string]*Tree{}, checking: true, madeFrom: map[string][]string{}}
}

// TreeAt returns the working tree around a directory, or nil.
func (s *Session) TreeAt(ctx context.Context, dir string) *Tree {
	if !shell.Known(dir) {
		return nil
	}
	if tree, known := s.trees[dir]; known {
		return tree
	}
	resolved, err := disk.Resolve(dir)
	var repo *git.Repo
	if err == nil {
		repo, err = git.Find(ctx, resolved)
	}
	if err != nil {
		s.trees[dir] = nil
		return nil
	}
	if s.trees[repo.Root] == nil {
		caller := workspace.NewCaller(s.identity, s.dir, s.console)
		caller.KeepBranch = true
		w := workspace.New(caller, repo, workspace.LenientConfig(s.console, repo.Root))
		tree := &Tree{Workspace: w, Moves: map[string]string{}, Foreseen: map[string]string{}, unforeseen: map[string]int{}}
		tree.isHome = func() bool { return s.TreeAt(ctx, s.dir) == tree }
		s.trees[repo.Root], s.Trees = tree, append(s.Trees, tree)
	}
	s.trees[dir] = s.trees[repo.Root]
	return s.trees[dir]
}

// Locate returns the tree that holds a file, and the file's path in it. With follow, a symlink stands for its target.
func (s *Session) Locate(ctx context.Context, file string, follow bool) (*Tree, string) {
	resolve := disk.ResolveParent
	if follow {
		resolve = disk.Resolve
	}
	if !shell.Known(file) || strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/dev/shm/") {
		return nil, ""
	}
	file, err := resolve(file)
	if err != nil {
		return nil, ""
	}
	from := filepath.Dir(file)
	if disk.IsDir(file) && disk.Exists(filepath.Join(file, ".git")) {
		from = file
	}
	if tree := s.TreeAt(ctx, from); tree != nil {
		if path, inside := tree.Workspace.Paths.InTree(file); inside {
			return tree, path
		}
	}
	return nil, ""
}

// Judge refuses a command with a failure.Refused error, or says what it may do.
func (s *Session) Judge(ctx context.Context, script string) (Outcome, error) {
	err := s.script(ctx, script, s.dir)
	for _, tree := range s.Trees {
		maps.DeleteFunc(tree.Foreseen, func(path, _ string) bool { return tree.unforeseen[path] > 0 })
	}
	return s.Outcome, err
}

// TraceOnly turns the checks off, to learn what a call that has already run may have touched.
func (s *Session) TraceOnly() { s.checking = false }

func (s *Session) script(ctx context.Context, script, dir string) error {
	for _, command := range shell.Parse(script, dir) {
		s.Background = s.Background || command.Background
		err := s.command(ctx, command)
		s.underway = s.underway || command.Program() != "cd"
		if failure.Is(err, failure.Refused) {
			return err
		} else if err != nil { // one part that cannot be judged must not hide the next
			s.console.Warn("%v", err)
			s.anywhere(ctx, command)
		}
	}
	return nil
}

// foresee notes what a change should make of a file, so that it can be told from an overlapping writer's.
func (s *Session) foresee(ctx context.Context, file string, change func(old string) (string, bool)) {
	tree, path := s.Locate(ctx, file, true)
	if tree == nil || !s.checking {
		return
	}
	old, again := tree.Foreseen[path]
	if !again {
		now, err := snapshot.Read(tree.Workspace.Repo.Abs(path))
		if err != nil || now.Oversized() {
			return
		}
		old = string(now.Content)
	}
	delete(tree.Foreseen, path)
	if next, known := change(old); known {
		tree.Foreseen[path] = next
		tree.unforeseen[path]--
	}
}

// anywhere notes a command whose writes cannot be told.
func (s *Session) anywhere(ctx context.Context, command shell.Command) {
	if tree := cmp.Or(s.TreeAt(ctx, command.Dir), s.TreeAt(ctx, s.dir)); tree != nil {
		tree.Anywhere = true
		tree.EarlyReads, tree.Reads = append(tree.EarlyReads, tree.Reads...), nil
	}
}

func deny(format string, args ...any) *failure.Error {
	return failure.New(failure.Refused, format, args...)
}
