package provenance

import (
	"cmp"
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A history is what git knows of the commits that some lines came from.
type history struct {
	w            *workspace.Workspace
	commits      map[string]git.Commit
	notes        map[string]ainote.Note
	descriptions *blame.Descriptions
}

func newHistory(w *workspace.Workspace) history {
	return history{w, map[string]git.Commit{}, map[string]ainote.Note{}, blame.NewDescriptions(w)}
}

// trace finds the source of each line, and reads those commits. It finds none for a file that is not committed.
func (h history) trace(ctx context.Context, lines git.BlameRequest) ([]git.Source, error) {
	sources, err := h.w.Repo.Blame(ctx, lines)
	if err != nil {
		committed, _ := h.w.Repo.BlobsAt(ctx, "HEAD", []string{lines.Path}) // fails on an unborn branch, which has no files
		if committed[lines.Path].Exists() {
			return nil, err
		}
	}
	var ids []string
	for _, source := range sources {
		if _, listed := h.commits[source.Commit]; !listed && source.Commit != "" {
			h.commits[source.Commit], ids = git.Commit{}, append(ids, source.Commit)
		}
	}
	if len(ids) == 0 {
		return sources, nil
	}
	noted, err := h.w.Repo.Notes(ctx, ainote.Ref, []string{"--no-walk"}, ids)
	commits := make([]git.Commit, len(noted))
	for i, one := range noted {
		if commits[i] = one.Commit; one.Note == "" {
			continue
		}
		if note, problem := blame.ReadNote(ctx, h.w, one); problem != nil {
			h.w.Console.Warn("the authorship note of commit %s cannot be read: %v", text.Short(one.ID), problem)
		} else {
			h.notes[one.ID] = note
		}
	}
	for i, name := range h.w.Journal.WritersOf(commits) {
		commits[i].Writer = name
		h.commits[commits[i].ID] = commits[i]
	}
	return sources, err
}

// creditByNote reports whether the note of a line's source names its author.
func (h history) creditByNote(ctx context.Context, line *BlamedLine, source git.Source) bool {
	author, noted := h.notes[source.Commit].At(source.Path, source.Line)
	if noted {
		author, noted = h.descriptions.Of(ctx, author)
	}
	switch {
	case !noted:
		return false
	case author.Person != "":
		line.Writer = writer.Person
		line.Author, _, _ = strings.Cut(author.Person, " <")
	default:
		line.Writer = cmp.Or(author.Writer, writer.OfSession(author.Tool, author.Session).Name)
		line.Session = author.Session
	}
	line.Source, line.Confidence = FromNote, Certain
	return true
}

// committerOf names the writer who made a commit, unless a note says who wrote its lines.
func (h history) committerOf(commit string) string {
	if _, noted := h.notes[commit]; noted {
		return ""
	}
	return h.commits[commit].Writer
}
