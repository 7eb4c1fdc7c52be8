package patch

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// A Document is a patch that is kept in a temporary file, with any contents that were attached to it.
// It is not safe for concurrent use.
type Document struct {
	Files []*File

	spool    *os.File
	attached map[string]*io.SectionReader
}

// A Row is one line of a patch, or up to 1 MiB of a longer one.
type Row struct {
	Kind      Kind
	Old, New  int    // its line's numbers; 0 on a side that lacks it
	Text      string // without the LF
	Continued bool   // it is the rest of the row before
	Words     []Span // what differs from the line that it replaces, or that replaces it
	Moved     int    // the line's number on the other side, if it has only changed its place
}

// A Span is some bytes of a text.
type Span struct{ Start, End int }

// Keep stores the patch that write prints, as Index takes it.
func Keep(write func(io.Writer) error) (*Document, error) {
	spool, err := os.CreateTemp("", "cotenant-patch-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file: %w", err)
	}
	_ = os.Remove(spool.Name()) // so that a kill leaves nothing behind; on Windows only Close can remove it
	d := &Document{spool: spool, attached: map[string]*io.SectionReader{}}
	if err = write(spool); err == nil {
		d.Files, err = Index(io.NewSectionReader(spool, 0, 1<<62))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close removes the temporary file.
func (d *Document) Close() {
	d.spool.Close()
	os.Remove(d.spool.Name())
}

// Attach keeps a blob's content, as a patch does not hold that of a binary file.
func (d *Document) Attach(id string, content []byte) error {
	offset, err := d.spool.Seek(0, io.SeekEnd)
	if err == nil {
		d.attached[id] = io.NewSectionReader(d.spool, offset, int64(len(content)))
		_, err = d.spool.Write(content)
	}
	return err
}

// Attached returns what Attach kept for a blob, or nil.
func (d *Document) Attached(id string) ([]byte, error) {
	section, found := d.attached[id]
	if !found {
		return nil, nil
	}
	return io.ReadAll(io.NewSectionReader(section, 0, section.Size()))
}

// Page returns one page of a file, counted from 0, or nothing past its end.
func (d *Document) Page(file *File, number int) ([]Row, error) {
	// A line's counterpart may be on another page. It is looked for this many pages away.
	const reach = 3
	if number < 0 || number >= len(file.pages) {
		return nil, nil
	}
	offsetOf := func(page int) int64 {
		if page < len(file.pages) {
			return file.pages[page].offset
		}
		return file.end
	}
	first, last := number, number
	if file.Added > 0 && file.Deleted > 0 {
		first, last = max(0, number-reach), number+reach
	}
	start := file.pages[first]
	s := newScanner(io.NewSectionReader(d.spool, start.offset, offsetOf(last+1)-start.offset), start)
	var rows []Row
	var page Span
	for {
		if s.offset == offsetOf(number) {
			page.Start = len(rows)
		}
		if s.offset == offsetOf(number+1) {
			page.End = len(rows)
		}
		row, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if row.kind != header {
			rows = append(rows, Row{
				Kind: row.kind, Old: row.old, New: row.new, Text: string(row.text), Continued: row.continued,
			})
		}
	}
	markMoves(rows)
	markWords(rows, page)
	return rows[page.Start:page.End], nil
}
