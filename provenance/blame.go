package provenance

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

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
	past, asked := newHistory(w), git.BlameRequest{Path: path, Content: file.Content, First: first, Last: last}
	var sources []git.Source
	var asking errgroup.Group
	asking.Go(func() (err error) {
		sources, err = past.trace(ctx, asked)
		return err
	})
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	authors := blame.Of(w, path, file)[first-1 : last]
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	for i, source := range sources {
		blamed.Lines = append(blamed.Lines, BlamedLine{
			Number: first + i, Text: texts[first-1+i], Commit: source.Commit,
			Author: past.commits[source.Commit].Author, Confidence: NoConfidence,
		})
	}
	return blamed, creditLines(ctx, past, asked, blamed.Lines, sources, authors)
}

// creditLines names each line's writer: by the journal, else by a note, else as likely by who made the commit.
func creditLines(
	ctx context.Context, past history, asked git.BlameRequest,
	blamed []BlamedLine, sources []git.Source, authors []journal.Author,
) error {
	sessions, reader := blame.NewSessions(past.w), past.w.Reader()
	// If the journal names the writer of one of a commit's lines, the lines that it does not know are not the committer's.
	journalled := map[string]bool{}
	for i, source := range sources {
		journalled[source.Commit] = journalled[source.Commit] || authors[i].Writer != ""
	}
	// A commit that changed only a line's spacing did not write it.
	asked.IgnoreSpacing = true
	unspaced := sync.OnceValues(func() ([]git.Source, error) { return past.trace(ctx, asked) })
	for i, source := range sources {
		line, author := &blamed[i], authors[i]
		if author.Writer != "" {
			line.credit(author, sessions.Of(author), reader)
			continue
		}
		if past.creditByNote(ctx, line, source) || past.commits[source.Commit].Writer == "" {
			continue
		}
		origins, err := unspaced()
		if err != nil {
			return err
		}
		origin := origins[i]
		isOnlyPassedOn := author.Secondhand && origin.Commit == source.Commit
		if past.creditByNote(ctx, line, origin) || isOnlyPassedOn || journalled[origin.Commit] {
			continue
		}
		if committer := past.committerOf(origin.Commit); committer != "" {
			line.Writer, line.Session = committer, sessions.Of(journal.Author{Writer: committer}).ID
			line.Source, line.Confidence = FromCommit, Likely
		}
	}
	return nil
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
	file, err := snapshot.Read(w.Repo.Named(path))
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
