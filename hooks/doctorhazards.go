package hooks

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/lockfile"
)

func (d *doctor) checkAutostash() {
	for _, key := range []string{"rebase.autostash", "merge.autostash", "pull.autostash"} {
		if d.settings.Bool(key) {
			d.report("autostash", Serious, "git config "+key+" false",
				"%s is on, so a plain git pull stashes everybody's work", key)
		}
	}
}

func (d *doctor) checkIndex(ctx context.Context) {
	lock := d.w.Repo.SharedIndex() + ".lock"
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > 5*time.Second {
		severity := Serious
		if attribution.GitIsRunning(d.w) {
			severity = Warning
		}
		d.report("index.lock", severity, "if no git command is running: rm "+text.Quote(lock),
			"index.lock has been there for %s and may be stale", text.Span(time.Since(info.ModTime())))
	}
	head, err := d.w.Repo.Head(ctx)
	var stale []git.Change
	if err == nil {
		stale, err = d.w.Repo.Staged(ctx, head)
	}
	if err == nil && d.w.Repo.Operation(ctx) == "" {
		stale, err = rules.Undoing(ctx, d.w, head, stale)
	} else {
		stale = nil
	}
	if err != nil {
		d.report("index", Serious, "", "the index cannot be read: %v", err)
	} else if paths := git.ChangedPaths(stale); len(paths) > 0 {
		d.report("index", Serious, "git reset -q "+d.w.Paths.Pathspecs(paths...),
			"the index is stale: a plain commit would undo newer commits in %s",
			text.Some(d.w.Paths.AllTyped(paths), 5))
	}
}

// checkStrandedPatches looks for changes that pre-commit or prek took off the disk and never put back.
// They keep every patch, so one counts only if it is this tree's and its result is nowhere.
func (d *doctor) checkStrandedPatches(ctx context.Context) {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	prekHome := cmp.Or(os.Getenv("PREK_HOME"), filepath.Join(cache, "prek"))
	patches := slices.Concat(
		record.Files(cmp.Or(os.Getenv("PRE_COMMIT_HOME"), filepath.Join(cache, "pre-commit")), ""),
		record.Files(filepath.Join(prekHome, "patches"), ".patch"))
	slices.Sort(patches)
	for _, patch := range patches[max(0, len(patches)-100):] {
		info, err := os.Stat(patch)
		isPatch := err == nil && !info.IsDir() && strings.Contains(filepath.Base(patch), "patch")
		if !isPatch || time.Since(info.ModTime()) > 7*24*time.Hour {
			continue
		}
		applies := d.w.Repo.Git("apply", "--check", patch).Run(ctx) == nil
		if applies && d.w.Repo.Git("apply", "--check", "--reverse", patch).Run(ctx) != nil {
			d.report("stranded patch", Warning, "read it, and if the changes are wanted: git apply "+text.Quote(patch),
				"%s, saved %s by a hook framework, holds changes that are not in the tree",
				patch, text.Ago(info.ModTime()))
		}
	}
}

// checkLocks takes one lock twice. On some network and 9P mounts both succeed.
func (d *doctor) checkLocks() {
	probe, err := os.CreateTemp(d.w.Repo.Dir, "cotenant-probe-")
	if err != nil {
		d.report("locks", Warning, "", "the git directory is read-only here, so no records are kept")
		return
	}
	defer os.Remove(probe.Name())
	_ = probe.Close()
	first, err := lockfile.TryAcquire(probe.Name())
	if err == nil {
		defer first.Release()
		var second *lockfile.Lock
		if second, err = lockfile.TryAcquire(probe.Name()); err == nil {
			second.Release()
		}
	}
	var held *lockfile.HeldError
	if errors.As(err, &held) {
		d.report("locks", Fine, "", "file locks hold")
	} else {
		d.report("locks", Serious, "move the checkout to a local file system",
			"file locks do not hold on this file system")
	}
}
