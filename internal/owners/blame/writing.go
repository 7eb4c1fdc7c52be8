package blame

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Notes are an extra, so a failure is only a warning.

// withNotes is changeNotes if history.notes is set.
func withNotes(w *workspace.Workspace, what string, step func() error) {
	if w.Config.History.Notes {
		changeNotes(w, what, step)
	}
}

// changeNotes runs a step alone, as git notes overwrites what another has added meanwhile.
func changeNotes(w *workspace.Workspace, what string, step func() error) {
	defer record.HoldLock(filepath.Join(w.Repo.CommonDir, "cotenant", "notes.lock"))()
	if err := step(); err != nil {
		w.Console.Warn("cannot %s the notes on who wrote each line: %v", what, err)
	}
}

// NoteCommit gives a new commit its note.
func NoteCommit(ctx context.Context, w *workspace.Workspace, commit string) {
	withNotes(w, "write", func() error { return write(ctx, w, []string{commit}, "--no-walk") })
}

// NoteAmended gives an amended commit's note to its successor, with the new lines added. Like CarryNotes, it must come
// after git has copied notes.
func NoteAmended(ctx context.Context, w *workspace.Workspace, amend git.Rewrite) {
	if !CarryNotes(ctx, w, []git.Rewrite{amend}) {
		NoteCommit(ctx, w, amend.New)
	} else if amend.Old != amend.New {
		withNotes(w, "write", func() error { return removeOwnNote(ctx, w, amend.Old) })
	}
}

// removeOwnNote leaves another tool's note, which may hold more than its successor does.
func removeOwnNote(ctx context.Context, w *workspace.Workspace, commit string) error {
	listed, err := w.Repo.Notes(ctx, ainote.Ref, []string{"--no-walk"}, []string{commit})
	if err != nil || len(listed) == 0 {
		return err
	}
	if note, err := ainote.Parse(listed[0].Note); err != nil || !note.IsCotenants() {
		return err
	}
	return w.Repo.RemoveNote(ctx, ainote.Ref, commit)
}

// NoteUnpushed gives a note to each commit of some tips that lacks a note and is on no remote.
// Plain git makes commits without notes.
func NoteUnpushed(ctx context.Context, w *workspace.Workspace, tips ...string) {
	if len(tips) > 0 {
		withNotes(w, "write", func() error { return write(ctx, w, tips, "--max-count=500", "--not", "--remotes") })
	}
}

// CarryNotes gives rewritten commits the notes of their originals, whichever tool wrote those, and so also without
// history.notes. It replaces the copies that git makes, which keep the old line numbers.
// It reports whether there were such notes and all were carried.
func CarryNotes(ctx context.Context, w *workspace.Workspace, rewrites []git.Rewrite) (carried bool) {
	if len(rewrites) == 0 {
		return false
	}
	if tip, _ := w.Repo.Resolve(ctx, ainote.Ref); tip == "" { // few repositories have any
		return false
	}
	changeNotes(w, "carry over", func() error {
		var ids []string
		for _, rewrite := range rewrites {
			ids = append(ids, rewrite.Old, rewrite.New)
		}
		listed, err := w.Repo.Notes(ctx, ainote.Ref, []string{"--no-walk"}, ids)
		commits := map[string]git.Noted{}
		for _, commit := range listed {
			commits[commit.ID] = commit
		}
		for _, rewrite := range rewrites {
			if commits[rewrite.Old].Note != "" {
				carried, err = true, errors.Join(err, carry(ctx, w, commits[rewrite.Old], commits[rewrite.New]))
			}
		}
		carried = carried && err == nil
		return err
	})
	return carried
}

func carry(ctx context.Context, w *workspace.Workspace, from, to git.Noted) error {
	note, err := ReadNote(ctx, w, from)
	if err == nil {
		note, err = renumber(ctx, w, note, from.ID, to.ID)
	}
	if err != nil {
		return err
	}
	return save(ctx, w, to, note)
}

// write gives notes to the commits that have none, or a copy with another commit's line numbers.
func write(ctx context.Context, w *workspace.Workspace, revisions []string, flags ...string) error {
	commits, err := w.Repo.Notes(ctx, ainote.Ref, append([]string{"--no-merges"}, flags...), revisions)
	for _, commit := range commits {
		note, isCopy, unreadable := readNote(ctx, w, commit)
		if err == nil && (commit.Note == "" || isCopy && unreadable == nil) {
			err = save(ctx, w, commit, note)
		}
	}
	return err
}

// save gives a commit a note, to which under history.notes it adds what the journal knows.
func save(ctx context.Context, w *workspace.Workspace, commit git.Noted, note ainote.Note) (err error) {
	if w.Config.History.Notes {
		if note, err = withJournal(ctx, w, commit, note); err != nil {
			return err
		}
	}
	switch {
	case !note.IsEmpty():
		return w.Repo.AddNote(ctx, ainote.Ref, commit.ID, note.Format(commit.ID))
	case commit.Note != "":
		return w.Repo.RemoveNote(ctx, ainote.Ref, commit.ID)
	}
	return nil
}

// withJournal credits the lines of a commit by the journal, and those that the journal does not know by a note.
func withJournal(ctx context.Context, w *workspace.Workspace, commit git.Noted, earlier ainote.Note) (ainote.Note, error) {
	mayBeKnown := func(path string) bool { return !earlier.IsEmpty() || w.Journal.HasHistory(path) }
	additions, err := additionsOf(ctx, w, commit.ID, mayBeKnown)
	var note ainote.Note
	sessions := NewSessions(w)
	for path, added := range additions {
		authors := Of(w, path, added.file)
		for _, line := range added.numbers {
			noted, isNoted := earlier.At(path, line)
			seen, isSeen := sessions.inNote(authors[line-1], commit)
			// Where the two agree, another tool may know more, such as the model.
			agrees := isNoted && seen.Session != "" && seen.Session == noted.Session && noted.Writer == ""
			if isSeen && !agrees {
				note.Add(path, line, seen)
			} else if isNoted {
				note.Add(path, line, noted)
			}
		}
	}
	return note, err
}

// inNote returns an author as a note has it. A note cannot say "likely", so it leaves such an author out.
func (s *Sessions) inNote(author journal.Author, commit git.Noted) (ainote.Author, bool) {
	if author.Writer == "" || author.Likely {
		return ainote.Author{}, false
	}
	if author.Writer == writer.Person {
		return ainote.Author{Person: commit.Author + " <" + commit.Address + ">"}, true
	}
	session := s.Of(author)
	if session.Agent == "" {
		return ainote.Author{Writer: author.Writer}, true
	}
	return ainote.Author{Tool: session.Agent, Session: cmp.Or(session.ID, author.Writer), Writer: author.Writer}, true
}
