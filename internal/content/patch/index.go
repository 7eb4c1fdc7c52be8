package patch

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A page ends after this many rows or bytes.
const (
	pageRows  = 500
	pageBytes = 256 << 10
)

// A File is what a patch does to one path.
type File struct {
	Path           string
	From           string // its old path, which differs only in a rename
	Old, New       git.Blob
	Binary         bool
	Added, Deleted int
	Rows           int
	MixedEnds      bool         // some of its rows end in CRLF, and some in LF
	OnlyEnds       bool         // nothing but the ends of lines changes
	Hunks          []lines.Hunk // without context, and counted from 0
	Digest         string       // differs whenever this part of the patch does; it holds for one process

	pages []position
	end   int64
}

// Pages counts the file's pages.
func (f *File) Pages() int { return len(f.pages) }

// FirstLines returns the number on the new side at which each page begins.
func (f *File) FirstLines() []int {
	numbers := make([]int, len(f.pages))
	for i, page := range f.pages {
		numbers[i] = page.new
	}
	return numbers
}

// Index reads a patch that git has printed with --full-index, and keeps none of its text.
func Index(input io.Reader) ([]*File, error) {
	var files []*File
	var current *indexer
	for s := newScanner(input, position{}); ; {
		before := s.position
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			return current.finish(files), nil
		} else if err != nil {
			return nil, err
		}
		// A file that becomes a link, or the like, is deleted and then added under the same heading.
		isStart := row.kind == header && bytes.HasPrefix(row.text, fileStart)
		if isStart && (current == nil || current.heading != string(row.text)) {
			files, current = current.finish(files), newIndexer(string(row.text))
		}
		if current == nil {
			return nil, errors.New("git's patch names no file")
		}
		current.add(row, before)
		current.end = s.offset
	}
}

// An indexer gathers a File from its rows.
type indexer struct {
	File
	heading                 string
	rowsOnPage              int
	sawLF, sawCRLF          bool
	whole, oldText, newText maphash.Hash // the last two leave out the ends of lines
}

func newIndexer(heading string) *indexer {
	in := &indexer{heading: heading}
	for _, sum := range []*maphash.Hash{&in.whole, &in.oldText, &in.newText} {
		sum.SetSeed(seed)
	}
	// Unless the file is renamed, as later rows then say, both names are the same.
	names := strings.TrimPrefix(heading, string(fileStart))
	in.Path = strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
	in.From = in.Path
	return in
}

func unquote(name string) string {
	if bare, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return bare
	}
	return name
}

func (in *indexer) finish(files []*File) []*File {
	if in == nil {
		return files
	}
	file := in.File
	file.Digest = strconv.FormatUint(in.whole.Sum64(), 36)
	file.MixedEnds = in.sawLF && in.sawCRLF
	file.OnlyEnds = file.MixedEnds && in.oldText.Sum64() == in.newText.Sum64()
	return append(files, &file)
}

func (in *indexer) add(row token, at position) {
	sumUp(&in.whole, byte(row.kind), row.text)
	if row.kind == header {
		in.readHeader(string(row.text))
		return
	}
	if in.Rows == 0 || in.rowsOnPage == pageRows || at.offset-in.pages[len(in.pages)-1].offset >= pageBytes {
		in.pages, in.rowsOnPage = append(in.pages, at), 0
	}
	in.Rows, in.rowsOnPage = in.Rows+1, in.rowsOnPage+1
	if row.kind == Heading || row.kind == Remark {
		return
	}
	bare, isCRLF := bytes.CutSuffix(row.text, []byte("\r"))
	in.sawCRLF, in.sawLF = in.sawCRLF || isCRLF, in.sawLF || !isCRLF
	if row.kind != Added {
		sumUp(&in.oldText, '\n', bare)
	}
	if row.kind != Deleted {
		sumUp(&in.newText, '\n', bare)
	}
	if row.continued || row.kind == Context {
		return
	}
	hunk := lines.Hunk{OldStart: at.old - 1, OldEnd: at.old - 1, NewStart: at.new - 1, NewEnd: at.new - 1}
	if row.kind == Added {
		in.Added, hunk.NewEnd = in.Added+1, at.new
	} else {
		in.Deleted, hunk.OldEnd = in.Deleted+1, at.old
	}
	in.Hunks = lines.AppendJoined(in.Hunks, hunk)
}

var seed = maphash.MakeSeed()

func sumUp(sum *maphash.Hash, separator byte, text []byte) {
	_ = sum.WriteByte(separator) // a hash never fails
	_, _ = sum.Write(text)
}

func (in *indexer) readHeader(line string) {
	for prefix, field := range map[string]*string{
		"old mode ": &in.Old.Mode, "deleted file mode ": &in.Old.Mode, "rename from ": &in.From,
		"new mode ": &in.New.Mode, "new file mode ": &in.New.Mode, "rename to ": &in.Path,
	} {
		if value, found := strings.CutPrefix(line, prefix); found {
			*field = unquote(value)
		}
	}
	in.Binary = in.Binary || strings.HasPrefix(line, "Binary files ")
	rest, isIndex := strings.CutPrefix(line, "index ")
	if !isIndex {
		return
	}
	ids, mode, sameMode := strings.Cut(rest, " ")
	if sameMode {
		in.Old.Mode, in.New.Mode = mode, mode
	}
	oldID, newID, _ := strings.Cut(ids, "..")
	if !git.IsZeroID(oldID) {
		in.Old.ID = oldID
	}
	if !git.IsZeroID(newID) {
		in.New.ID = newID
	}
}
