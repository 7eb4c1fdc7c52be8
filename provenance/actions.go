package provenance

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// mostInCommand is how many files one command names.
const mostInCommand = 200

// An Action is a command for the person to paste. It works from any directory.
type Action struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// Command spells a cotenant command that runs at a tree's root.
func Command(root string, words ...string) string {
	return text.Quote(append([]string{"cotenant", "-C", root}, words...)...)
}

// Operand spells a path so that no command takes it for a flag or a pathspec.
func Operand(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
		return "./" + path
	}
	return path
}

// An advisor says what the person can do about a tree.
type advisor struct {
	w         *workspace.Workspace
	tree      *Tree
	hasRemote func() bool
}

func newAdvisor(ctx context.Context, w *workspace.Workspace, tree *Tree) advisor {
	return advisor{w, tree, sync.OnceValue(func() bool {
		if tree.Upstream != "" {
			return true
		}
		remotes, _ := w.Repo.Remotes(ctx) // if git cannot tell, it could not push either
		return len(remotes) > 0
	})}
}

func (a advisor) action(label string, words ...string) Action {
	return Action{label, Command(a.tree.Root, words...)}
}

func (a advisor) git(label, dir string, words ...string) Action {
	return Action{label, text.Quote(append([]string{"git", "-C", dir}, words...)...)}
}

// canPush reports whether a writer's commits have somewhere to go.
func (a advisor) canPush(session Session) bool {
	if session.Branch != "" {
		return a.hasRemote()
	}
	return a.tree.Upstream != "" && !a.tree.Gone
}

// waysFor lists the commands that have something to do with a writer's work, the usual order first.
func (a advisor) waysFor(ctx context.Context, session Session) (ways []Action) {
	// A name that only a ledger's entry gives would be taken for a part of another writer's.
	if a.w.Journal.Writer(session.Name).Name == "" {
		if found, _ := a.w.FindWriter(ctx, session.Name); found != session.Name {
			return nil
		}
	}
	add := func(label, command string, rest ...string) {
		ways = append(ways, a.action(label, append([]string{command, "--writer", session.Name}, rest...)...))
	}
	isUncommitted := session.Work == Uncommitted
	hasLikely := slices.ContainsFunc(a.tree.Paths, func(path Verdict) bool {
		return path.Confidence == Likely && path.Owner != Shared && slices.Contains(path.uncommittedBy, session.Name)
	})
	// A change that may be the person's save is committed or discarded only by name.
	var saves []string
	for _, path := range a.maybeBy(session.Name) {
		if len(saves) < mostInCommand {
			saves = append(saves, Operand(path))
		}
	}
	if isUncommitted || session.Work == Committed || session.Work == Pushed && session.Branch != "" {
		add("Try in a shell", "try", "--", shell())
	}
	if hasLikely || len(saves) > 0 {
		add("Try, with likely", "try", "--likely", "--", shell())
	}
	if isUncommitted {
		add("Commit", "commit", "--mine", "--edit")
	}
	if hasLikely {
		add("Commit, with likely", "commit", "--mine", "--likely", "--edit")
	}
	if len(saves) > 0 {
		add("Commit, if not your saves", "commit", append([]string{"--mine", "--likely", "--edit"}, saves...)...)
	}
	// A subagent that works on its parent's branch would push or park the parent's work too.
	branch, hasBranch := a.w.Journal.BranchOf(session.Name)
	isBorrowed := hasBranch && branch.Writer != session.Name
	if (isUncommitted || session.Work == Committed) && a.canPush(session) && !isBorrowed {
		if session.Branch != "" {
			add("Push", "push")
		} else {
			add("Push", "push", "--mine")
		}
	}
	if session.Work == Merged && session.Branch != "" {
		ways = append(ways, a.action("Pull the merge", "pull"))
	} else if (isUncommitted || hasBranch) && !isBorrowed {
		add("Park", "park")
	}
	if isUncommitted {
		add("Discard", "discard")
	}
	if len(saves) > 0 {
		add("Discard, if not your saves", "discard", append([]string{"--likely"}, saves...)...)
	}
	// An agent program finds a session by the directory that it starts in.
	if session.Doing == Finished && session.Resume != "" && session.Parent == "" {
		ways = append(ways, Action{"Resume its session", text.Quote("cd", a.tree.Root) + " && " + session.Resume})
	}
	return ways
}

// waysForPerson lists the commands for a branch that the person has taken.
func (a advisor) waysForPerson() []Action {
	if _, has := a.w.Journal.BranchOf(writer.Person); !has {
		return nil
	}
	ways := []Action{a.action("Try in a shell", "try", "--", shell())}
	if a.hasRemote() {
		ways = append(ways, a.action("Push", "push"))
	}
	return append(ways, a.action("Park", "park"))
}

// maybeBy lists the files that changed during a writer's commands, and may be the person's saves.
func (a advisor) maybeBy(name string) (paths []string) {
	for _, path := range a.tree.Paths {
		if slices.Contains(path.Maybe, name) {
			paths = append(paths, path.Path)
		}
	}
	return paths
}

func shell() string { return filepath.Base(cmp.Or(os.Getenv("SHELL"), "sh")) }
