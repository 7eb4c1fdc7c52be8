// Package backup lists, restores and prunes the copies that cotenant keeps, and takes a writer's changes back.
// It also offers two ways to keep a program's own files safe: a [Ring] and an [Envelope].
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package backup

import (
	"cmp"
	"context"

	"github.com/cotenant/cotenant/backup/internal/copies"
	"github.com/cotenant/cotenant/backup/internal/undo"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

type (
	// A Caller says who is asking and from where. See [provenance.Caller].
	Caller = provenance.Caller
	// A Backup is one copy of one file. Its ID names it to [Restore].
	Backup = copies.Backup
	// PruneOptions says how much [Prune] removes: with All, every copy but the last one of recent uncommitted work.
	PruneOptions = copies.PruneOptions
	// PurgeOptions says what [Purge] removes: the copies of Paths, the Prompts, or All of both.
	PurgeOptions = copies.PurgeOptions
	// Pruned says what a prune or a purge removed and left.
	Pruned = copies.Pruned
)

// ListOptions chooses the copies to list.
type ListOptions struct {
	Path string // a file or a directory; "" is the whole repository
	All  bool   // also what writers have read, and their prompts
}

// A Listing is the answer to [List].
type Listing struct {
	Root    string   `json:"-"` // the directory that the paths start from
	Backups []Backup `json:"backups"`
}

// List lists copies, newest first.
func List(ctx context.Context, caller Caller, options ListOptions) (*Listing, error) {
	target, err := copies.Locate(ctx, caller, cmp.Or(options.Path, "."))
	if err != nil {
		return nil, err
	}
	listing, whole := &Listing{Root: target.Root()}, options.Path == ""
	if options.All {
		listing.Backups, err = copies.ListAll(ctx, target, whole)
	} else {
		listing.Backups = copies.List(ctx, target, whole)
	}
	return listing, err
}

// Restorable lists at most limit copies of lately changed files that differ from what is on disk, newest first.
func Restorable(ctx context.Context, caller Caller, limit int) ([]Backup, error) {
	w, err := workspace.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	return copies.Restorable(w, limit), nil
}

// RestoreOptions chooses the copy to bring back.
type RestoreOptions struct {
	ID    string // "" is the newest copy that differs from the file
	Merge bool   // bring back only the copy's uncommitted changes, and keep those made since
}

// Restore brings a copy of a file back, first saving what it replaces.
// For a directory it brings back the ignored files and repositories that were last removed from it,
// and for a checkout's .git the whole repository.
func Restore(ctx context.Context, caller Caller, path string, options RestoreOptions) (Backup, error) {
	if restored, isGitDir, err := copies.RestoreGitDir(ctx, caller, path, options.ID); isGitDir || err != nil {
		return restored, err
	}
	target, err := copies.Locate(ctx, caller, path)
	if err != nil {
		return Backup{}, err
	}
	return copies.Restore(ctx, target, options.ID, options.Merge)
}

// RestoreVanished brings back the uncommitted work that left the disk unasked, and keeps what has been written since.
// Paths limit it to some files and directories. If some of the work stays away, it returns both an error and
// the result, whose Gaps name that work.
func RestoreVanished(ctx context.Context, caller Caller, dryRun bool, paths ...string) (*Undone, error) {
	return copies.RestoreVanished(ctx, caller, undo.VanishedOptions{Paths: paths, DryRun: dryRun})
}

// RestoreRewritten is RestoreVanished, but also brings back the lines that seem to have been changed or removed on purpose.
func RestoreRewritten(ctx context.Context, caller Caller, dryRun bool, paths ...string) (*Undone, error) {
	return copies.RestoreVanished(ctx, caller, undo.VanishedOptions{Paths: paths, DryRun: dryRun, Rewritten: true})
}

// Dismiss stops counting the work that left some files and directories as vanished, and returns those files.
func Dismiss(ctx context.Context, caller Caller, paths ...string) ([]string, error) {
	return copies.Dismiss(ctx, caller, paths)
}

// Prune applies retention now.
func Prune(ctx context.Context, caller Caller, options PruneOptions) (Pruned, error) {
	return copies.Prune(ctx, caller, options)
}

// Purge removes copies and prompts for good, even the last copy of somebody's work. Only the person may.
func Purge(ctx context.Context, caller Caller, options PurgeOptions) (Pruned, error) {
	return copies.Purge(ctx, caller, options)
}
