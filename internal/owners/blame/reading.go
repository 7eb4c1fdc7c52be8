package blame

import (
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// ReadNote returns a commit's note, numbered by that commit's lines.
func ReadNote(ctx context.Context, w *workspace.Workspace, commit git.Noted) (ainote.Note, error) {
	note, _, err := readNote(ctx, w, commit)
	return note, err
}

// readNote also reports whether the note is a copy. Under notes.rewriteRef, git's own amend and rebase copy a note with
// the line numbers of the commit that it was written for.
func readNote(ctx context.Context, w *workspace.Workspace, commit git.Noted) (_ ainote.Note, isCopy bool, _ error) {
	note, err := ainote.Parse(commit.Note)
	origin := note.Commit()
	if err != nil || origin == commit.ID || origin == "" || strings.Trim(origin, "0123456789abcdef") != "" {
		return note, false, err
	}
	originals, _ := w.Repo.Notes(ctx, ainote.Ref, []string{"--no-walk"}, []string{origin}) // this clone may lack it
	hasSameNote := len(originals) == 1 && originals[0].Note != "" && strings.HasPrefix(commit.Note, originals[0].Note)
	switch {
	case !hasSameNote && !note.IsCotenants(): // other tools name the parent there
		return note, false, nil
	case len(originals) != 1:
		return ainote.Note{}, false, nil
	}
	note, err = renumber(ctx, w, note, origin, commit.ID)
	return note, true, err
}

// Descriptions finds the sessions that notes name and do not describe, each once.
type Descriptions struct {
	w     *workspace.Workspace
	found map[ainote.Author]ainote.Author
}

// NewDescriptions starts with none found.
func NewDescriptions(w *workspace.Workspace) *Descriptions {
	return &Descriptions{w, map[ainote.Author]ainote.Author{}}
}

// Of returns an author as its own note or any other describes it. It reports false if none does.
func (d *Descriptions) Of(ctx context.Context, author ainote.Author) (ainote.Author, bool) {
	key := author.Undescribed()
	if key == "" {
		return author, true
	}
	if _, sought := d.found[author]; !sought {
		d.found[author] = author
		for _, text := range d.w.Repo.NotesWith(ctx, ainote.Ref, `"`+key) {
			if note, err := ainote.Parse(text); err == nil && note.Describe(author).Undescribed() == "" {
				d.found[author] = note.Describe(author)
				break
			}
		}
	}
	return d.found[author], d.found[author].Undescribed() == ""
}
