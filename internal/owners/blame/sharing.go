package blame

import (
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// The functions here do nothing unless history.notes is set.

// FetchNotes takes in a remote's notes.
func FetchNotes(ctx context.Context, w *workspace.Workspace, remote string) {
	withNotes(w, "fetch", func() error { return fetch(ctx, w, remote) })
}

func transfer(w *workspace.Workspace, remote, refspec string, flags ...string) git.Transfer {
	return git.Transfer{
		Remote: remote, Refspecs: []string{refspec}, Flags: append(flags, "--recurse-submodules=no"),
		Env: []string{git.InsideVariable + "=query", "LC_ALL=C"},
	}
}

func fetch(ctx context.Context, w *workspace.Workspace, remote string) error {
	theirs := ainote.Ref + "-remote/" + remote
	if strings.ContainsAny(remote, ":.\\ ") || strings.HasPrefix(remote, "/") { // an address
		theirs = ainote.Ref + "-remote/" + record.Name(remote)
	}
	err := w.Repo.Fetch(ctx, transfer(w, remote, "+"+ainote.Ref+":"+theirs, "--no-tags", "--no-prune"))
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return nil
	} else if err != nil {
		return err
	}
	return w.Repo.MergeNotes(ctx, ainote.Ref, theirs)
}

// PushNotes merges the remote's notes with the local notes, and pushes the result.
func PushNotes(ctx context.Context, w *workspace.Workspace, remote string) {
	withNotes(w, "push", func() error {
		if tip, err := w.Repo.Resolve(ctx, ainote.Ref); tip == "" {
			return err
		}
		const attempts = 5
		for attempt := 1; ; attempt++ {
			refspec := ainote.Ref + ":" + ainote.Ref
			_, err := w.Repo.Push(ctx, transfer(w, remote, refspec, "--no-verify", "--no-follow-tags"))
			if err == nil || attempt == attempts {
				return err
			}
			if err := fetch(ctx, w, remote); err != nil {
				return err
			}
		}
	})
}
