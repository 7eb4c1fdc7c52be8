// Package ainote reads and writes git-ai's authorship notes, standard 3.0.0.
// A note says who wrote the lines that one commit added.
package ainote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Ref is where the notes are kept.
const Ref = "refs/notes/ai"

// An Author is an agent's session, a person, or a script. A script has only a Writer.
type Author struct {
	Tool, Session string
	Writer        string // cotenant's name for the author, in a note that cotenant wrote
	Person        string // as "Name <address>"

	// An author that was read from a note is written again under the same key, with all that its tool said of it.
	key, record string
}

// Undescribed returns the key of an author that its note does not describe, or "". An older note leaves out the
// sessions that another commit's note has.
func (a Author) Undescribed() string {
	if a.record != "" {
		return ""
	}
	key, _, _ := strings.Cut(a.key, "::")
	return key
}

// A Span is some lines of a file, counted from 1, and their author.
type Span struct {
	First, Last int
	Author      Author
}

// A Note holds the spans of each path. The zero Note is empty.
type Note struct {
	spans map[string][]Span
	meta  metadata
}

// IsEmpty reports whether the note credits no line.
func (n Note) IsEmpty() bool { return len(n.spans) == 0 }

// Commit returns the commit that the note says it was written for. Some tools name the parent.
func (n Note) Commit() string { return n.meta.Commit }

// IsCotenants reports whether cotenant wrote the note, in which case Commit is the one whose lines it counts.
func (n Note) IsCotenants() bool {
	for _, spans := range n.spans {
		if slices.ContainsFunc(spans, func(span Span) bool { return span.Author.Writer != "" }) {
			return true
		}
	}
	return n.meta.Cotenant != nil
}

// At returns the author of a line.
func (n Note) At(path string, line int) (Author, bool) {
	for _, span := range slices.Backward(n.spans[path]) { // where spans overlap, the last counts
		if span.First <= line && line <= span.Last {
			return span.Author, true
		}
	}
	return Author{}, false
}

// Describe completes an author that another note left undescribed, if this note can.
func (n Note) Describe(author Author) Author { return n.meta.author(author.key) }

// Parse reads a note. Entries that name no lines are left out.
func Parse(body string) (Note, error) {
	blocks, encoded, found := strings.Cut("\n"+strings.ReplaceAll(body, "\r\n", "\n"), "\n---\n")
	if !found {
		return Note{}, fmt.Errorf("it has no %q line", "---")
	}
	note, path := Note{spans: map[string][]Span{}}, ""
	if err := json.NewDecoder(strings.NewReader(encoded)).Decode(&note.meta); err != nil {
		return Note{}, err
	}
	for line := range strings.SplitSeq(blocks, "\n") {
		if entry, isEntry := strings.CutPrefix(line, "  "); isEntry {
			if key, ranges, _ := strings.Cut(entry, " "); key != "" {
				note.addRanges(path, ranges, note.meta.author(key))
			}
		} else if path = line; len(path) > 1 && path[0] == '"' {
			path = strings.TrimSuffix(path[1:], `"`)
		}
	}
	if own := note.meta.Cotenant; own != nil {
		for path, byWriter := range own.Scripts {
			for _, name := range slices.Sorted(maps.Keys(byWriter)) {
				note.addRanges(path, byWriter[name], Author{Writer: name})
			}
		}
	}
	return note, nil
}

// addRanges reads ranges such as "3-9,14".
func (n Note) addRanges(path, ranges string, author Author) {
	for part := range strings.SplitSeq(strings.TrimSpace(ranges), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		if firstErr == nil && lastErr == nil {
			n.spans[path] = append(n.spans[path], Span{first, last, author})
		}
	}
}

// Add credits the next line of a path. The format cannot hold every path, and leaves the others out.
func (n *Note) Add(path string, line int, author Author) {
	if n.spans == nil {
		n.spans = map[string][]Span{}
	}
	spans := n.spans[path]
	switch last := len(spans) - 1; {
	case path == "---" || strings.ContainsAny(path, "\"\n\r"):
	case last >= 0 && spans[last].Author == author && spans[last].Last == line-1:
		spans[last].Last = line
	default:
		n.spans[path] = append(spans, Span{line, line, author})
	}
}

// Format returns the text of a commit's note.
func (n Note) Format(commit string) string {
	meta := newMetadata(commit)
	var body strings.Builder
	for _, path := range slices.Sorted(maps.Keys(n.spans)) {
		ranges := map[string]string{}
		for _, span := range n.spans[path] {
			part := strconv.Itoa(span.First)
			if span.Last > span.First {
				part += "-" + strconv.Itoa(span.Last)
			}
			if span.Author.isScript() {
				meta.addScript(path, span.Author.Writer, part)
			} else {
				key := meta.list(span.Author)
				ranges[key] = joinRanges(ranges[key], part)
			}
		}
		if strings.ContainsAny(path, " \t") {
			path = `"` + path + `"`
		}
		if len(ranges) > 0 {
			body.WriteString(path + "\n")
		}
		for _, key := range slices.Sorted(maps.Keys(ranges)) {
			fmt.Fprintf(&body, "  %s %s\n", key, ranges[key])
		}
	}
	return body.String() + "---\n" + string(encode(meta)) + "\n"
}

func joinRanges(ranges, next string) string { return strings.TrimPrefix(ranges+","+next, ",") }
