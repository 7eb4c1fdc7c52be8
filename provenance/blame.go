package provenance

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/content/ainote"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// FromNote is the source of what a commit's authorship note says.
const FromNote Source = "note"

// BlameOptions picks some lines, counted from 1. Zero is the start of the file, or its end.
type BlameOptions struct{ First, Last int }

// Blamed is the answer to Blame.
type Blamed struct {
	Path  string       `json:"path"`
	Lines []BlamedLine `json:"lines"`
}

// A BlamedLine is one line on disk, with its origin. A field that is not known is "".
type BlamedLine struct {
	Number     int        `json:"line"`
	Text       string     `json:"text"`
	Writer     string     `json:"writer"`
	Session    string     `json:"session"`          // the agent's whole id for the session
	Commit     string     `json:"commit"`           // "" if the checked-out branch lacks the line
	Author     string     `json:"author,omitempty"` // the commit's
	Task       string     `json:"task"`             // the start of the prompt that led to the line
	Source     Source     `json:"source,omitempty"` // of Writer: the journal, a note, or who made the commit
	Confidence Confidence `json:"confidence"`
}

// Blame tells who wrote each line of a file, committed or not, and for which task.
func Blame(ctx context.Context, caller Caller, path string, options BlameOptions) (*Blamed, error) {
	w, paths, err := landing.OpenAnywhere(ctx, caller, []string{path})
	if err != nil {
		return nil, err
	}
	file, texts, err := readText(w, paths[0])
	if err != nil {
		return nil, err
	}
	first, last := max(options.First, 1), min(cmp.Or(options.Last, len(texts)), len(texts))
	if options.First > last {
		return nil, failure.New(failure.Usage, "%s has only %s",
			w.Paths.Shown(paths[0]), text.Count(len(texts), "line"))
	}
	blamed := &Blamed{Path: paths[0], Lines: []BlamedLine{}}
	if len(texts) == 0 {
		return blamed, nil
	}
	part := concerned(ctx, w, paths)[0]
	w, path = part.w, part.paths[0]

	if withholdsLines(ctx, w, path) {
		clear(texts)
	}
	var past history
	var asking errgroup.Group
	asking.Go(func() (err error) {
		past, err = readHistory(ctx, w, path, file, first, last)
		return err
	})
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	authors, sessions, reader := blame.Of(w, path, file), blame.NewSessions(w), w.Reader()
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	for i, source := range past.sources {
		past.seen[source.Commit] = past.seen[source.Commit] || authors[first-1+i].Writer != ""
	}
	for i, source := range past.sources {
		line := BlamedLine{
			Number: first + i, Text: texts[first-1+i], Commit: source.Commit,
			Author: past.commits[source.Commit].Author, Confidence: NoConfidence,
		}
		if author := authors[first-1+i]; author.Writer != "" {
			line.credit(author, sessions.Of(author), reader)
		} else {
			past.explain(&line, source, sessions)
		}
		blamed.Lines = append(blamed.Lines, line)
	}
	return blamed, nil
}

func (l *BlamedLine) credit(author journal.Author, session blame.Session, reader journal.Reader) {
	l.Writer, l.Session, l.Task = author.Writer, session.ID, session.Task.For(reader)
	l.Source, l.Confidence = FromJournal, Certain
	if author.Likely {
		l.Confidence = Likely
	}
}

// withholdsLines reports whether the caller is shown a file's lines without their text. An agent may be allowed to run
// cotenant and forbidden to read .env.
func withholdsLines(ctx context.Context, w *workspace.Workspace, path string) bool {
	return !w.Reader().IsPerson && !w.MayQuote(ctx, path)
}

// readText returns a file, and its lines without their ends.
func readText(w *workspace.Workspace, path string) (snapshot.File, []string, error) {
	name := w.Paths.Shown(path)
	if disk.IsDir(w.Repo.Abs(path)) {
		return snapshot.File{}, nil, failure.New(failure.Usage, "%s is a directory; name one file", name)
	}
	file, err := snapshot.Read(w.Repo.Abs(path))
	switch {
	case err != nil:
		return file, nil, err
	case !file.Exists():
		return file, nil, failure.New(failure.General, "%s does not exist", name).
			Fix("see what happened to it: %s", w.Paths.Offer("log", path))
	case file.Oversized() || lines.IsBinary(file.Content):
		return file, nil, failure.New(failure.General, "%s is binary or over 32 MiB, and has no lines to show", name).
			Fix("see who changed it: %s", w.Paths.Offer("log", path))
	}
	texts := lines.Split(file.Content)
	for i := range texts {
		texts[i] = strings.TrimRight(strings.TrimPrefix(texts[i], text.BOM), "\r\n")
	}
	return file, texts, nil
}

// A history is what git knows of some lines.
type history struct {
	sources []git.Source
	commits map[string]git.Commit
	notes   map[string]ainote.Note
	seen    map[string]bool // the commits of which the journal knows a line
}

func readHistory(
	ctx context.Context, w *workspace.Workspace, path string, file snapshot.File, first, last int,
) (history, error) {
	past := history{commits: map[string]git.Commit{}, notes: map[string]ainote.Note{}, seen: map[string]bool{}}
	var err error
	if past.sources, err = w.Repo.Blame(ctx, path, file.Content, first, last); err != nil {
		committed, _ := w.Repo.BlobsAt(ctx, "HEAD", []string{path}) // fails on an unborn branch, which has no files
		if committed[path].Exists() {
			return past, err
		}
	}
	var ids []string
	for _, source := range past.sources {
		if _, listed := past.commits[source.Commit]; !listed && source.Commit != "" {
			past.commits[source.Commit], ids = git.Commit{}, append(ids, source.Commit)
		}
	}
	if len(ids) == 0 {
		return past, nil
	}
	noted, err := w.Repo.Notes(ctx, ainote.Ref, []string{"--no-walk"}, ids)
	commits := make([]git.Commit, len(noted))
	for i, one := range noted {
		if commits[i] = one.Commit; one.Note == "" {
			continue
		}
		var problem error
		if past.notes[one.ID], problem = ainote.Parse(one.Note); problem != nil {
			w.Console.Warn("the authorship note of commit %s cannot be read: %v", text.Short(one.ID), problem)
		}
	}
	for i, name := range w.Journal.WritersOf(commits) {
		commits[i].Writer = name
		past.commits[commits[i].ID] = commits[i]
	}
	return past, err
}

// explain credits a line that the journal does not know.
func (h history) explain(line *BlamedLine, source git.Source, sessions *blame.Sessions) {
	note, committer := h.notes[source.Commit], h.commits[source.Commit].Writer
	switch author, noted := note.At(source.Path, source.Line); {
	case noted && author.Person != "":
		line.Writer, line.Source, line.Confidence = writer.Person, FromNote, Certain
		line.Author, _, _ = strings.Cut(author.Person, " <")
	case noted:
		line.Writer = cmp.Or(author.Writer, writer.OfSession(author.Tool, author.Session).Name)
		line.Source, line.Confidence = FromNote, Certain
		if author.Tool != blame.NotAnAgent {
			line.Session = author.Session
		}
	case committer != "" && note == nil && !h.seen[source.Commit]:
		// If a note or the journal names the writers of the commit's other lines, this line is not the committer's.
		line.Writer, line.Session = committer, sessions.Of(journal.Author{Writer: committer}).ID
		line.Source, line.Confidence = FromCommit, Likely
	}
}
