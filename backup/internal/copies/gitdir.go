package copies

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/standby"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// RestoreGitDir brings a checkout's git directory back from the standby with an id, or with "" from the latest.
// It reports false if the name is not that of a git directory which has one.
func RestoreGitDir(ctx context.Context, caller console.Request, name, id string) (Backup, bool, error) {
	dir, err := caller.Directory()
	if err != nil && !spelling.Of(name).IsAbs() { // the caller's own directory may have gone with the checkout
		return Backup{}, false, err
	}
	gitDir, err := disk.ResolveParent(spelling.Of(name).From(dir))
	if err != nil || filepath.Base(gitDir) != ".git" {
		return Backup{}, false, nil //nolint:nilerr // the restore of a file reports it
	}
	root := filepath.Dir(gitDir)
	known := workspace.Standbys().At(root)
	if len(known) == 0 {
		return Backup{}, false, nil
	}
	whole := isWhole(ctx, gitDir)
	if whole {
		known = slices.DeleteFunc(known, func(one standby.Standby) bool { return one == safety.RepositoryAt(root).Standby() })
	}
	if len(known) == 0 {
		return Backup{}, true, failure.New(failure.General, "%s is whole, and no earlier one is kept; nothing was changed",
			text.Name(name)).Fix("to bring files back: cotenant backup restore --vanished")
	}
	if id == "" && whole && gitIn(gitDir, "rev-parse", "--verify", "HEAD").Run(ctx) == nil {
		refusal := failure.New(failure.Conflict, "%s is a working repository with commits; nothing was changed", text.Name(name))
		for _, one := range known {
			refusal.Fix("to set it aside for the one that was here %s: %s", text.Ago(one.Updated()), workspace.OfferStandby(root, one))
		}
		return Backup{}, true, refusal
	}
	at := slices.IndexFunc(known, func(one standby.Standby) bool { return id == "" || one.ID() == id })
	if at < 0 {
		return Backup{}, true, failure.New(failure.General, "there is no copy %q of %s that differs from it", id, text.Name(name)).
			Fix("take the latest: cotenant backup restore %s", text.Quote(name))
	}
	restored := Backup{
		ID: known[at].ID(), Path: ".git", Kind: "standby", Time: known[at].Updated(), File: known[at].Dir(),
		Reason: "before the last call",
	}
	out := console.New(caller)
	for _, other := range known[at+1:] {
		out.Note("an earlier repository was here %s; to have that instead: %s", text.Ago(other.Updated()),
			workspace.OfferStandby(root, other))
	}
	if err := putGitDirBack(ctx, out, known[at], gitDir); err != nil {
		return restored, true, err
	}
	caller.Dir = root
	return restored, true, mendCheckout(ctx, caller, restored.Time, root != dir)
}

func gitIn(gitDir string, args ...string) *git.Call {
	return git.Anywhere(filepath.Dir(gitDir), append([]string{"--git-dir", gitDir}, args...)...).Env(git.RepositoryVariables...)
}

func isWhole(ctx context.Context, gitDir string) bool {
	return gitIn(gitDir, "fsck", "--connectivity-only").Run(ctx) == nil
}

// formerGitDirs, in the git directory, holds what stood in the place of a git directory that was brought back.
const formerGitDirs = "former-git"

func putGitDirBack(ctx context.Context, out *console.Console, from standby.Standby, gitDir string) error {
	next := gitDir + disk.TempPrefix + rand.Text()
	if err := errors.Join(os.MkdirAll(filepath.Dir(gitDir), 0o777), from.PutBack(ctx, next)); err != nil {
		return failure.New(failure.General, "cannot bring %s back: %w; nothing was changed", text.Name(gitDir),
			errors.Join(err, disk.RemoveAll(next)))
	}
	// What stands there may be a new repository, or the rest of the old one with newer commits.
	aside := filepath.Join(formerGitDirs, rand.Text())
	if disk.Exists(gitDir) {
		kept := filepath.Join(next, aside)
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o777), os.Rename(gitDir, kept)); err != nil {
			return errors.Join(err, disk.RemoveAll(next))
		}
	}
	if err := os.Rename(next, gitDir); err != nil {
		return failure.New(failure.General, "cannot put the git directory in its place: %w", err).
			Fix("once no other program uses the checkout: %s", text.Quote("mv", next, gitDir))
	}
	if aside = filepath.Join(gitDir, aside); disk.Exists(filepath.Join(aside, "objects")) {
		out.Note("the git directory that stood there is kept as %s", text.Name(aside))
	}
	if missing := from.Missing(); len(missing) > 0 {
		return failure.New(failure.Conflict, "%s is back without %s, of which no copy could be kept", text.Name(gitDir),
			text.Some(missing, 5)).Fix("to get the objects that were pushed: git fetch --refetch").
			Fix("then bring back the files that went with it: cotenant backup restore --vanished")
	}
	return nil
}

// describeEarlierRepository names a git directory that was removed from a checkout, and may hold vanished work.
func describeEarlierRepository(w *workspace.Workspace) (notes []string) {
	own := safety.RepositoryOf(w)
	for _, one := range workspace.Standbys().At(w.Repo.Root) {
		if one != own.Standby() && !disk.Exists(filepath.Join(w.Repo.CommonDir, formerGitDirs)) {
			notes = append(notes, fmt.Sprintf("another repository was here %s; to set this one aside for it: %s",
				text.Ago(one.Updated()), workspace.OfferStandby(w.Repo.Root, one)))
		}
	}
	return notes
}

// offerStandbys adds to a refusal the git directories that are kept of the place where a file was, other than the one
// that is there now.
func offerStandbys(refusal *failure.Error, file string) *failure.Error {
	root, kept := workspace.Standbys().Around(file)
	for _, one := range kept {
		if one != safety.RepositoryAt(root).Standby() {
			refusal.Fix("or bring back the repository that was there %s, with its copies: %s", text.Ago(one.Updated()),
				workspace.OfferStandby(root, one))
		}
	}
	return refusal
}
