package git

import (
	"context"
	"slices"
	"strings"
)

// A Noted holds what a commit's author, trailers and note say about who wrote the commit.
type Noted struct {
	Commit
	Address string // the author's email address
	Note    string
}

// Notes returns the commits that git log selects, with their notes under a ref.
func (r *Repo) Notes(ctx context.Context, ref string, flags, revisions []string) ([]Noted, error) {
	const writers = "%(trailers:key=" + WriterTrailer + ",valueonly,unfold,separator=%x01)"
	const format = "--format=%H%x00%an%x00%ae%x00" + writers + "%x00%N"
	log := []string{"log", "-z", "--encoding=UTF-8", "--no-notes", "--notes=" + ref, format, "--stdin"}
	args := slices.Concat(log, flags, []string{"--"})
	fields, err := r.Git(args...).Input([]byte(strings.Join(revisions, "\n") + "\n")).Fields(ctx)
	var commits []Noted
	for ; len(fields) >= 5; fields = fields[5:] {
		writer := fields[3][strings.LastIndexByte(fields[3], 1)+1:]
		commits = append(commits, Noted{Commit{ID: fields[0], Author: fields[1], Writer: writer}, fields[2], fields[4]})
	}
	return commits, err
}

// NotesWith returns the first few notes under a ref that hold a text.
func (r *Repo) NotesWith(ctx context.Context, ref, text string) (notes []string) {
	const most = 3
	names, _ := r.Git("grep", "-z", "--no-color", "-l", "-F", "-e", text, ref, "--").Fields(ctx) // it fails if none does
	for _, name := range names[:min(len(names), most)] {
		if note, err := r.Git("cat-file", "blob", name).Output(ctx); err == nil {
			notes = append(notes, string(note))
		}
	}
	return notes
}

// AddNote gives a commit a note under a ref.
func (r *Repo) AddNote(ctx context.Context, ref, commit, note string) error {
	return r.Git("notes", "--ref", ref, "add", "--force", "--file=-", commit).Input([]byte(note)).Run(ctx)
}

// RemoveNote takes a commit's note away, if it has one.
func (r *Repo) RemoveNote(ctx context.Context, ref, commit string) error {
	return r.Git("notes", "--ref", ref, "remove", "--ignore-missing", commit).Run(ctx)
}

// MergeNotes adds the notes of another ref, for the commits that have none under ref.
func (r *Repo) MergeNotes(ctx context.Context, ref, other string) error {
	return r.Git("notes", "--ref", ref, "merge", "--quiet", "--strategy=ours", other).Run(ctx)
}
