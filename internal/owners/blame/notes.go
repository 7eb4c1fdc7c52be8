package blame

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// The functions here do nothing unless history.notes is set. Notes are an extra, so a failure is only a warning.

// NotAnAgent is the tool, in a note, of a writer that only has a name.
const NotAnAgent = "cotenant"

// withNotes runs a step alone, as git notes overwrites what another has added meanwhile.
func withNotes(w *workspace.Workspace, what string, step func() error) {
	if !w.Config.History.Notes {
		return
	}
	defer record.HoldLock(filepath.Join(w.Repo.CommonDir, "cotenant", "notes.lock"))()
	if err := step(); err != nil {
		w.Console.Warn("cannot %s the notes on who wrote each line: %v", what, err)
	}
}

// NoteCommit gives a new commit its note. amended is the commit that it replaces, or "".
func NoteCommit(ctx context.Context, w *workspace.Workspace, commit, amended string) {
	withNotes(w, "write", func() error {
		err := write(ctx, w, []string{commit}, "--no-walk")
		if amended != "" && err == nil {
			err = w.Repo.RemoveNote(ctx, ainote.Ref, amended)
		}
		return err
	})
}

// NoteUnpushed gives a note to each commit of some tips that lacks a note and is on no remote.
// Plain git and rebases make commits without notes.
func NoteUnpushed(ctx context.Context, w *workspace.Workspace, tips ...string) {
	if len(tips) > 0 {
		withNotes(w, "write", func() error { return write(ctx, w, tips, "--max-count=500", "--not", "--remotes") })
	}
}

func write(ctx context.Context, w *workspace.Workspace, revisions []string, flags ...string) error {
	commits, err := w.Repo.Notes(ctx, ainote.Ref, append([]string{"--no-merges"}, flags...), revisions)
	for _, commit := range commits {
		if commit.Note != "" || err != nil {
			continue
		}
		var note ainote.Note
		if note, err = describe(ctx, w, commit); err == nil && len(note) > 0 {
			err = w.Repo.AddNote(ctx, ainote.Ref, commit.ID, note.Format(commit.ID))
		}
	}
	return err
}

func describe(ctx context.Context, w *workspace.Workspace, commit git.Noted) (ainote.Note, error) {
	additions, err := w.Repo.Additions(ctx, commit.ID)
	note, sessions := ainote.Note{}, NewSessions(w)
	for _, addition := range additions {
		if len(addition.Lines) == 0 || !addition.Blob.IsFile() || !w.Journal.HasHistory(addition.Path) {
			continue
		}
		file, err := w.CheckedOut(ctx, addition.Path, addition.Blob)
		if err != nil {
			return nil, err
		}
		if lines.IsBinary(file.Content) {
			continue
		}
		authors := Of(w, addition.Path, file)
		for _, line := range addition.Lines {
			switch author := authors[min(line, len(authors))-1]; author.Writer {
			case "":
			case writer.Person:
				note.Add(addition.Path, line, ainote.Author{Person: commit.Author + " <" + commit.Address + ">"})
			default:
				s := sessions.Of(author)
				note.Add(addition.Path, line, ainote.Author{
					Tool: cmp.Or(s.Agent, NotAnAgent), Session: cmp.Or(s.ID, author.Writer), Writer: author.Writer,
				})
			}
		}
	}
	return note, err
}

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
