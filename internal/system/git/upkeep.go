package git

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// This file holds what git's own commands do once they have made commits.

// A Rewrite is a commit, and the one that has taken its place.
type Rewrite struct{ Old, New string }

// ListRewrites spells rewrites as the post-rewrite hook reads them.
func ListRewrites(rewrites []Rewrite) (list []byte) {
	for _, rewrite := range rewrites {
		list = append(list, rewrite.Old+" "+rewrite.New+"\n"...)
	}
	return list
}

// CopyNotes gives rewritten commits the notes that the settings ask for. command is "amend" or "rebase".
func (r *Repo) CopyNotes(ctx context.Context, settings Settings, command string, rewrites []Rewrite) error {
	if len(rewrites) == 0 || settings.Get("notes.rewriteref")+os.Getenv("GIT_NOTES_REWRITE_REF") == "" {
		return nil
	}
	return r.Git("notes", "copy", "--for-rewrite="+command).Input(ListRewrites(rewrites)).Run(ctx)
}

// Maintain starts git's automatic maintenance, and waits only if the settings keep maintenance in the foreground.
// In the background once a minute is enough. The time of the file at stamp says when that last was.
func (r *Repo) Maintain(ctx context.Context, settings Settings, stamp string) error {
	if settings.IsOff("maintenance.auto") {
		return nil
	}
	call := r.Git("maintenance", "run", "--auto", "--quiet").AsTyped()
	setting, set := settings.Last("maintenance.autodetach")
	gcStaysInForeground := !set && settings.IsOff("gc.autodetach")
	if settings.IsOff(setting.Key) || gcStaysInForeground {
		return call.Run(ctx)
	}
	if last, err := os.Stat(stamp); err == nil && time.Since(last.ModTime()).Abs() < time.Minute {
		return nil
	}
	if disk.Remove(stamp) == nil {
		_ = disk.EnsureState(stamp) // else it only runs more often
	}
	cmd, err := call.Command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	cmd.SysProcAttr = proc.Detach()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // nobody is left to tell
	return nil
}

// Reflog is a reflog entry's text, under the action that the environment names, or else the given one.
func Reflog(action, detail string) string {
	detail, _, _ = strings.Cut(detail, "\n")
	return cmp.Or(os.Getenv("GIT_REFLOG_ACTION"), action) + ": " + detail
}
