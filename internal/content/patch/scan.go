// Package patch reads the patches that git prints, a page at a time, so that one of any size costs little memory.
package patch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A Kind is what a row of a patch does. Its value is the character that the row begins with.
type Kind byte

// The kinds of row.
const (
	Context Kind = ' '
	Added   Kind = '+'
	Deleted Kind = '-'
	Heading Kind = '@'  // of a hunk
	Remark  Kind = '\\' // the line above has no newline
	header  Kind = 'd'  // says something about the file
)

// longestRow is where a line is cut, to go on in the next row.
const longestRow = 1 << 20

var fileStart = []byte("diff --git ")

// A position is all that a scanner needs to go on from the start of a row.
type position struct {
	offset   int64
	old, new int // the numbers of the next line on each side
	inHeader bool
	cut      Kind // of the line that the last row did not finish, or 0
}

// A token is a row whose text is valid until the next one is scanned.
type token struct {
	kind      Kind
	old, new  int // 0 on a side that lacks the line
	text      []byte
	continued bool // it is the rest of the row before
}

type scanner struct {
	position
	input *bufio.Reader
}

func newScanner(input io.Reader, at position) *scanner {
	return &scanner{at, bufio.NewReaderSize(input, longestRow)}
}

// next returns io.EOF after the last row.
func (s *scanner) next() (token, error) {
	line, err := s.input.ReadSlice('\n')
	isCut := errors.Is(err, bufio.ErrBufferFull)
	if len(line) == 0 || err != nil && !isCut && !errors.Is(err, io.EOF) {
		return token{}, err
	}
	s.offset += int64(len(line))
	row, err := s.classify(bytes.TrimSuffix(line, []byte("\n")))
	if s.cut = 0; isCut {
		s.cut = row.kind
	}
	return row, err
}

func (s *scanner) classify(line []byte) (token, error) {
	switch {
	case s.cut != 0:
		return s.numbered(token{kind: s.cut, text: line, continued: true}), nil
	case bytes.HasPrefix(line, []byte("@@ ")):
		return token{kind: Heading, text: line}, s.beginHunk(line)
	case s.inHeader || bytes.HasPrefix(line, fileStart):
		s.inHeader = true
		return token{kind: header, text: line}, nil
	case len(line) == 0: // under diff.suppressBlankEmpty
		line = []byte{byte(Context)}
	}
	row := token{kind: Kind(line[0]), text: line[1:]}
	switch row.kind {
	case Context:
		s.old, s.new = s.old+1, s.new+1
	case Added:
		s.new++
	case Deleted:
		s.old++
	case Remark:
	default:
		return row, fmt.Errorf("a line of git's patch begins with %q", line[0])
	}
	return s.numbered(row), nil
}

// numbered gives a row the numbers of the line that was begun last.
func (s *scanner) numbered(row token) token {
	if row.kind == Context || row.kind == Deleted {
		row.old = s.old - 1
	}
	if row.kind == Context || row.kind == Added {
		row.new = s.new - 1
	}
	return row
}

func (s *scanner) beginHunk(heading []byte) error {
	fields := bytes.SplitN(heading, []byte(" "), 4)
	if len(fields) < 4 {
		return fmt.Errorf("git's patch has the heading %q", heading)
	}
	s.inHeader = false
	for i, next := range []*int{&s.old, &s.new} {
		first, count, _ := bytes.Cut(fields[i+1][1:], []byte(","))
		if _, err := fmt.Sscan(string(first), next); err != nil {
			return fmt.Errorf("git's patch has the heading %q", heading)
		}
		if string(count) == "0" { // an empty side names the line before it
			*next++
		}
	}
	return nil
}
