// This program uses every Go name that the user docs and the go doc examples show. It is compiled and never run.
// A change that breaks it breaks users' programs, and needs an upgrade step in CHANGELOG.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/commands"
	"github.com/cotenant/cotenant/hooks"
	"github.com/cotenant/cotenant/lockfile"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/refusal"
	"github.com/cotenant/cotenant/staging"
)

var (
	ctx    = context.Background()
	caller = provenance.Caller{Dir: ".", Writer: "ann", Timeout: time.Minute, Messages: os.Stderr}
	paths  = []string{"notes.txt"}
)

// gives compiles only if a call returns a T and an error.
func gives[T any](result T, _ error) T { return result }

func main() {
	var status int
	status, err := commands.RunContext(ctx, []string{"status"}, nil, os.Stdout, os.Stderr)
	var refused *refusal.Error
	if errors.As(err, &refused) {
		fmt.Println(status, refused.Reason, refused.Files, refused.Hints)
	}
	useProvenance()
	useStaging()
	useHooks()
	useLockfile()
	useBackup()
	os.Exit(commands.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func useProvenance() {
	gives[*provenance.Tree](provenance.Status(ctx, caller))
	gives[*provenance.Verdicts](provenance.Who(ctx, caller, paths, provenance.WhoOptions{Lines: true}))
	gives[*provenance.Blamed](provenance.Blame(ctx, caller, paths[0], provenance.BlameOptions{}))
	gives[*provenance.Timeline](provenance.Log(ctx, caller, provenance.LogOptions{Paths: paths}))
	gives[*provenance.Relations](provenance.Related(ctx, caller, paths[0], false))
	gives[[]provenance.Change](provenance.Run(ctx, caller, paths, exec.Command("true")))
	gives[[]string](provenance.Adopt(ctx, caller, provenance.AdoptOptions{Paths: paths}))
	var _ error = provenance.Wait(ctx, caller, paths, time.Second)
}

func useStaging() {
	var caller staging.Caller = caller
	gives[[]string](staging.Add(ctx, caller, staging.AddOptions{Paths: paths}))
	gives[*staging.Share](staging.Diff(ctx, caller, staging.DiffOptions{}))
	gives[*staging.Tried](staging.Try(ctx, caller, staging.TryOptions{}))
	gives[*staging.Committed](staging.Commit(ctx, caller, staging.CommitOptions{Message: "Add notes", Paths: paths}))
	gives[*staging.OverlapList](staging.Overlaps(ctx, caller, paths))
	gives[*staging.Settled](staging.Settle(ctx, caller, staging.SettleOptions{Places: paths, Keep: "ann"}))
	gives[[]staging.Branch](staging.Branches(ctx, caller))
	gives[*staging.Branched](staging.TakeBranch(ctx, caller, "fix", staging.BranchOptions{}))
	gives[*staging.Branched](staging.UpdateBranch(ctx, caller, staging.BranchOptions{}))
	gives[*staging.Branched](staging.LeaveBranch(ctx, caller))
	gives[*staging.Pulled](staging.Pull(ctx, caller, staging.PullOptions{}))
	gives[string](staging.Resolve(ctx, caller))
	gives[*staging.Pulled](staging.Continue(ctx, caller, staging.PullOptions{}))
	var _ error = staging.Abort(ctx, caller)
	gives[*staging.Pushed](staging.Push(ctx, caller, staging.PushOptions{}))
	gives[string](staging.Preflight(ctx, caller, staging.PreflightOptions{}))
}

func useHooks() {
	var caller hooks.Caller = caller
	gives[[]string](hooks.Install(ctx, caller, hooks.InstallOptions{NoReferenceTransaction: true}))
	gives[[]string](hooks.Uninstall(ctx, caller, false))
	gives[[]string](hooks.UninstallUser(ctx, caller, false))
	gives[*hooks.Diagnosis](hooks.Doctor(ctx, caller))
	gives[hooks.Decision](hooks.Guard(ctx, caller, "git stash"))
	var _ error = hooks.RunGit(ctx, caller, hooks.GitCall{Event: "pre-commit"})
	hooks.RunAgent(ctx, caller, "claude", os.Stdin, io.Discard)
}

func useLockfile() {
	var _ error = lockfile.Update(ctx, "n", func(old []byte) ([]byte, error) { return old, nil })
	var _ error = lockfile.Append(ctx, "log", []byte("entry"))
	gives[*lockfile.Lock](lockfile.Acquire(ctx, "n")).Release()
	var _ error = gives[*lockfile.Pass](lockfile.Gate{Path: "nightly", Every: time.Hour}.Enter(ctx)).Done()
	var _, _ error = &lockfile.HeldError{}, &lockfile.NotDueError{}
}

func useBackup() {
	ring := backup.Ring{Base: "settings.json", Generations: 3, Spacing: time.Minute}
	gives[bool](ring.Save(ctx, nil, 0o600))
	var _ string = ring.List()[0].Path
	envelope := backup.Envelope{Path: "state", Schema: "index", Version: 1, BoundTo: "project"}
	var _ error = envelope.Save(ctx, backup.Parts{"words": nil})
	gives[backup.Parts](envelope.Load())
	var _ error = &backup.EnvelopeError{Reason: backup.ErrBoundElsewhere}

	var caller backup.Caller = caller
	gives[*backup.Listing](backup.List(ctx, caller, backup.ListOptions{}))
	gives[backup.Backup](backup.Restore(ctx, caller, paths[0], backup.RestoreOptions{}))
	gives[*backup.Undone](backup.RestoreVanished(ctx, caller, false))
	gives[backup.Pruned](backup.Prune(ctx, caller, backup.PruneOptions{}))
	gives[backup.Pruned](backup.Purge(ctx, caller, backup.PurgeOptions{Paths: paths}))
	gives[int](backup.NewCheckpoint(ctx, caller, "label", nil))
	gives[int](backup.Compacted(ctx, caller))
	gives[backup.Checkpoints](backup.ListCheckpoints(ctx, caller))
	gives[*backup.Undone](backup.Rewind(ctx, caller, backup.RewindOptions{Turn: 1}))
	gives[*backup.Undone](backup.UndoRewind(ctx, caller, false))
	gives[*backup.Undone](backup.Discard(ctx, caller, backup.DiscardOptions{Paths: paths}))
}
