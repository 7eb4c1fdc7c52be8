package githook

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// keepsFiles lists the git commands that read the index and never change a file of the working tree.
const keepsFiles = `status diff diff-files diff-index diff-tree add commit commit-tree ls-files ls-tree
	update-index write-tree log show blame annotate grep describe rev-parse rev-list cat-file check-ignore
	check-attr hash-object fetch push branch tag gc fsck prune repack pack-objects maintenance count-objects
	archive format-patch range-diff merge-tree`

// mayDiscard reports whether a git command can change a file. One that is not known can.
func mayDiscard(command options.Git) bool {
	action := append(slices.Clone(command.Operands), "")[0]
	switch command.Verb {
	case "reset":
		return command.Has("hard", "merge", "keep")
	case "restore", "clean":
		return command.MayDiscard()
	case "rm":
		return !command.Has("cached", "dry-run")
	case "read-tree":
		return command.Has("u")
	case "apply":
		return !command.Has("cached", "check") || command.Has("apply")
	case "stash":
		return !slices.Contains([]string{"list", "show", "create"}, action)
	case "worktree":
		return action == "remove"
	case "submodule", "submodule--helper":
		return !slices.Contains([]string{"status", "summary", "list"}, action)
	}
	return !slices.Contains(strings.Fields(keepsFiles), command.Verb)
}

// mayUnstage reports whether a git command can drop a content that only the index holds, other than by staging anew.
func mayUnstage(command options.Git) bool {
	switch command.Verb {
	case "reset":
		return !command.Has("soft")
	case "restore", "read-tree":
		return true
	case "rm":
		return !command.Has("dry-run")
	}
	return false
}

func mayLoseWork(command options.Git) bool { return mayDiscard(command) || mayUnstage(command) }

// resetsEverything reports whether a git command puts tracked files back without naming them.
func resetsEverything(command options.Git) bool {
	isWholeTree := func(operand string) bool { return operand == "." || operand == "./" || operand == ":/" }
	switch command.Verb {
	case "reset":
		return command.Has("hard")
	case "checkout", "restore", "switch":
		return slices.ContainsFunc(command.Operands, isWholeTree) || command.Has("force", "discard-changes")
	}
	return false
}

// monitorPatience bounds how long a git command waits for the copy.
const monitorPatience = 30 * time.Second

// Monitor answers core.fsmonitor. Before a git command that may discard work, it casts the safety net.
// git does not let this hook refuse, so a copy that fails is a warning.
func Monitor(ctx context.Context, request console.Request) error {
	if os.Getenv(git.InsideVariable) == "query" {
		return nil
	}
	pid, args := proc.NearestGit()
	command := options.ParseGit(args)
	typed, typedCommand := typedGit()
	if command.Verb == "diff" {
		if patcher, found := patcherOf(pid); found {
			command = options.ParseGit([]string{"apply"})
			typed, typedCommand = patcher, command
		}
	}
	if !mayLoseWork(command) || !mayLoseWork(typedCommand) || typedCommand.Verb == "clone" { // which fills a new tree
		return nil
	}
	w, err := open(ctx, request)
	if errors.Is(err, git.ErrNoWorkTree) {
		return nil
	} else if err != nil || w.SharedRoot() != "" { // a private tree holds only copies
		return err
	}
	w = w.WithRepo(w.Repo.WithIndex(w.Repo.SharedIndex()))
	ctx, cancel := context.WithTimeout(ctx, monitorPatience)
	defer cancel()
	call := safety.Call{
		Key: "git " + typed.Key(), Reason: strings.TrimSpace("before git " + command.Verb),
		Process: typed.Key(), Space: proc.Space(),
	}
	if net := safety.Over(w, "."); typed.PID != 0 && net.Covers(call.Key) {
		if typedCommand.Verb != "stash" {
			return nil
		}
		return net.NoteTips(ctx) // the stash exists by the time that it resets the files
	}
	if !mayDiscard(command) { // the files stay, so they need no net
		_, err := recorder.Scan(ctx, w, nil, call.Reason)
		warnIfUncovered(w, err)
		return nil
	}
	if command.Verb == "worktree" {
		warnIfUncovered(w, coverWorktrees(ctx, w, command, call))
	}
	dirty, tree, err := recorder.ScanForNet(ctx, w, call.Reason)
	if err == nil && resetsEverything(command) {
		err = recorder.ListUnstagedDeletions(w, dirty, call.Reason)
	}
	if err == nil && len(dirty.Versions) > 0 && command.MayDiscard() && typedCommand.Verb != "stash" {
		err = w.Journal.NoteDiscard()
	}
	w.Console.WarnIfUnjournalled(err)
	_, err = safety.CastAnywhere(ctx, w, ".", call, tree)
	warnIfUncovered(w, err)
	recorder.PruneLater(w)
	return nil
}

func warnIfUncovered(w *workspace.Workspace, err error) {
	if err != nil {
		w.Console.Warn("git goes on without a copy of all uncommitted work: %v", err)
	}
}

// typedGit returns the outermost of the git processes that started each other, down to the one that is calling.
func typedGit() (typed proc.Process, command options.Git) {
	for _, ancestor := range proc.Ancestors() {
		if ancestor.Name == "git" {
			typed = ancestor
		} else if typed.PID != 0 {
			break
		}
	}
	if args := proc.Args(typed.PID); len(args) > 0 {
		command = options.ParseGit(args[1:])
	}
	return typed, command
}

// coverWorktrees copies what git worktree remove takes.
func coverWorktrees(ctx context.Context, w *workspace.Workspace, command options.Git, call safety.Call) error {
	var errs []error
	for _, name := range command.Operands[1:] {
		root := w.Repo.FindWorktree(w.Paths.Dir, name)
		below, inside := disk.Within(w.Repo.Root, root)
		if nested := inside && below != "."; nested || root == "" {
			continue
		}
		errs = append(errs, safety.CastOverWorktree(ctx, w, root, call))
	}
	return errors.Join(errs...)
}

// watchTips has the net keep the commits of a branch, a tag or the stashes as git deletes them. No hook runs when one
// stash of several is dropped, so each is noted as it is made.
func (h *hook) watchTips(ctx context.Context) error {
	if len(h.Args) == 0 || h.command.Verb == "pack-refs" { // which deletes only the loose duplicates
		return nil
	}
	deletes, stashes := false, false
	for line := range strings.Lines(string(h.input)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			ref := fields[2]
			isTip := ref == "refs/stash" || strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/")
			deletes, stashes = deletes || isTip && git.IsZeroID(fields[1]), stashes || ref == "refs/stash"
			pops := h.command.Verb == "stash" && slices.Index(h.command.Operands, "pop") == 0
			if pops && ref == "refs/stash" && h.Args[0] == "committed" && !git.IsZeroID(fields[0]) {
				h.w.Console.WarnIfUnjournalled(h.w.Journal.AddPopped(fields[0]))
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, monitorPatience)
	defer cancel()
	switch net := safety.Over(h.w, "."); {
	case h.Args[0] == "prepared" && deletes:
		return net.RememberTips(ctx)
	case h.Args[0] == "committed" && (deletes || stashes):
		return net.NoteTips(ctx)
	}
	return nil
}
