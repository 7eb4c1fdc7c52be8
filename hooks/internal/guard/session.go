// Package guard judges the effects of a command or an edit by what they would destroy now.
package guard

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// A Session follows one call by one writer. It opens each repository that the call reaches.
type Session struct {
	caller  workspace.Caller
	agent   *agents.Agent
	byDir   map[string]*tree
	trees   []*tree
	outside *tree // of the files in no repository, once one is reached
	waits   int   // how many programs of unknown length the call has run so far
}

// NewSession starts where the caller stands. agent may be nil.
func NewSession(caller workspace.Caller, agent *agents.Agent) *Session {
	caller.KeepBranch = true
	return &Session{caller: caller, agent: cmp.Or(agent, &agents.Agent{}), byDir: map[string]*tree{}}
}

// WorkspaceAt returns the working tree around a directory, or else the workspace of the files in no repository.
func (s *Session) WorkspaceAt(ctx context.Context, dir string) *workspace.Workspace {
	return s.treeOrOutside(ctx, dir).w
}

// WorkspaceWithRoot opens a Footprint's tree again, unless it has been removed. "" is the files in no repository.
func (s *Session) WorkspaceWithRoot(ctx context.Context, root string) (*workspace.Workspace, bool) {
	if root == "" {
		return s.outsideTree().w, true
	}
	if t := s.treeAt(ctx, root); t != nil && t.w.Repo.Root == root {
		return t.w, true
	}
	return nil, false
}

// JudgeScript is Judge for a command that may have several readings. Any of them can have it refused.
func (s *Session) JudgeScript(ctx context.Context, script effects.Script) ([]Footprint, error) {
	footprints, err := s.Judge(ctx, script.Effects)
	for _, other := range script.Otherwise {
		if err == nil {
			_, err = NewSession(s.caller, s.agent).Judge(ctx, other.Effects)
		}
	}
	return footprints, err
}

// Judge refuses effects with a failure.Refused error, or says what they may do in each tree.
func (s *Session) Judge(ctx context.Context, all []effects.Effect) ([]Footprint, error) {
	for _, effect := range all {
		t := s.trace(ctx, effect)
		if err := s.judge(ctx, effect); failure.Is(err, failure.Refused) {
			return nil, err
		} else if err != nil && effects.Destroys(effect) {
			return nil, RefuseUnchecked(err)
		} else if err != nil { // one part that cannot be judged must not hide the next
			s.caller.Console.Warn("%v", err)
			if t == nil {
				t = s.home(ctx)
			}
			t.mayWriteAnywhere()
		}
		s.place(effect)
	}
	if err := s.checkOthersLines(ctx); err != nil {
		return nil, err
	}
	return s.footprints(), nil
}

func (s *Session) judge(ctx context.Context, effect effects.Effect) error {
	switch effect := effect.(type) {
	case effects.Write:
		return s.write(ctx, effect)
	case effects.Edit:
		return s.edit(ctx, effect)
	case effects.Remove:
		return s.removeOneOf(ctx, effect)
	case effects.Move:
		return s.remove(ctx, remover{name: "the move", moves: true, byName: true}, effect.From)
	case effects.Destroy:
		return s.destroyListed(ctx, effect)
	case effects.SetAside:
		return s.setAside(ctx, effect)
	case effects.Git:
		return s.git(ctx, effect)
	case effects.Cotenant:
		return s.cotenant(ctx, effect)
	case effects.PullRequest:
		return s.pullRequest(ctx, effect)
	}
	return nil
}

func (s *Session) footprints() []Footprint {
	var footprints []Footprint
	for _, t := range s.trees {
		t.Named, t.Timing = lists.Distinct(t.Named), t.timing(s.waits)
		footprints = append(footprints, t.Footprint)
	}
	return footprints
}

// home is the tree that the caller stands in, or nil.
func (s *Session) home(ctx context.Context) *tree { return s.treeAt(ctx, s.caller.Dir) }

func (s *Session) treeAt(ctx context.Context, dir string) *tree {
	if t, known := s.byDir[dir]; known {
		return t
	}
	repo := findRepository(ctx, dir)
	if repo == nil {
		s.byDir[dir] = nil
		return nil
	}
	if s.byDir[repo.Root] == nil {
		caller := s.caller
		if dir != caller.Dir {
			home := findRepository(ctx, caller.Dir)
			caller.Elsewhere = home == nil || home.Root != repo.Root
		}
		t := newTree(workspace.New(caller, repo, workspace.LenientConfig(caller.Console, repo)))
		s.byDir[repo.Root], s.trees = t, append(s.trees, t)
	}
	s.byDir[dir] = s.byDir[repo.Root]
	return s.byDir[dir]
}

func findRepository(ctx context.Context, dir string) *git.Repo {
	resolved, err := disk.Resolve(dir)
	if err != nil || !shell.Known(dir) {
		return nil
	}
	repo, _ := git.Find(ctx, resolved)
	return repo
}

// locate returns the repository that holds a file, and the file's path in it.
// With follow, a symlink stands for its target.
func (s *Session) locate(ctx context.Context, file string, follow bool) (*tree, string) {
	return s.locateAnywhere(ctx, file, follow, func(string) bool { return false })
}

// locateAnywhere is locate that also finds a file in no repository, if watched accepts it.
func (s *Session) locateAnywhere(
	ctx context.Context, file string, follow bool, watched func(file string) bool,
) (*tree, string) {
	resolve := disk.ResolveParent
	if follow {
		resolve = disk.Resolve
	}
	if !shell.Known(file) || spelling.IsDevice(file) {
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
	t := s.treeAt(ctx, from)
	if t == nil && !spelling.IsDevice(file) && watched(file) {
		t = s.outsideTree()
	}
	if t != nil {
		if path, inside := t.w.Paths.InTree(file); inside {
			return t, path
		}
	}
	return nil, ""
}

func deny(format string, args ...any) *failure.Error {
	return failure.New(failure.Refused, format, args...)
}

// RefuseUnchecked denies a call that destroys files, because looking at them or saving them has failed.
func RefuseUnchecked(cause error) error {
	return deny("this may destroy uncommitted work, and the check for that failed: %v", cause).
		Fix("run it again; if it fails the same way, see what is wrong and tell the person: cotenant doctor")
}
