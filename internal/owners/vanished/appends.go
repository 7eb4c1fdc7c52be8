package vanished

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// An append stores no content of its file. Its event has a checksum, and the entry in its note or else in a copy.

// An entry is one that was appended to a state.
type entry struct {
	journal.Event
	text string // "" if that was not kept
	nth  int    // how many equal ones the file then had, with this one
}

// entriesOf lists the appends that followed a content, and that it does not have.
func entriesOf(appends []journal.Event, content snapshot.File, load loader) (entries []entry) {
	seen := map[string]int{}
	for _, event := range appends {
		if isInPlace(content, event) { // a copy can be made between an append and its event
			continue
		}
		one := entry{Event: event, text: textOf(event, load)}
		key := cmp.Or(one.text, one.Note)
		if _, counted := seen[key]; !counted {
			seen[key] = one.countIn(content)
		}
		seen[key]++
		one.nth = seen[key]
		entries = append(entries, one)
	}
	return entries
}

// withCommitted adds to a content the entries that a commit has. Without them, it would seem to have deleted those.
func withCommitted(entries []entry, content, committed snapshot.File) snapshot.File {
	if !content.Exists() {
		return content
	}
	text := slices.Clone(content.Content)
	for _, one := range entries {
		if lacks(content, one) && !lacks(committed, one) {
			text = append(text, one.text...)
		}
	}
	if len(text) == len(content.Content) {
		return content
	}
	return snapshot.NewFile(text, content.Mode)
}

// withAppends returns what a file held after some entries, if the next content lacks some of them.
// uncopied is set if one of those was not kept.
func withAppends(entries []entry, content, committed, next snapshot.File) (appended snapshot.File, uncopied bool) {
	isMissing := func(one entry) bool { return lacks(next, one) && lacks(committed, one) }
	if !slices.ContainsFunc(entries, isMissing) {
		return content, false
	}
	if !content.Exists() {
		content = committed
	}
	text := slices.Clone(content.Content)
	for _, one := range entries {
		if lacks(content, one) {
			text = append(text, one.text...)
		}
		uncopied = uncopied || one.text == "" && isMissing(one)
	}
	if !content.Exists() {
		content.Mode = git.ModeFile
	}
	return snapshot.NewFile(text, content.Mode), uncopied
}

// wasResetBeforeAppend reports whether an entry landed at the end of the committed content, though the file had held more.
func wasResetBeforeAppend(held state, content, committed snapshot.File) bool {
	return len(content.Content) > len(committed.Content) && slices.ContainsFunc(held.appends, func(event journal.Event) bool {
		return event.Entry.Offset == int64(len(committed.Content)) && !isInPlace(content, event)
	})
}

// lacks reports whether a file is without an entry. A purge leaves nothing to look for.
func lacks(file snapshot.File, one entry) bool {
	return one.text+one.Note != "" && !file.Oversized() && !isInPlace(file, one.Event) && one.countIn(file) < one.nth
}

// countIn says how often a file has the entry as whole lines, with any line ends.
// Of one that was not kept, only the start is known.
func (e entry) countIn(file snapshot.File) (count int) {
	if e.text == "" {
		return bytes.Count(file.Content, []byte(strings.TrimSuffix(e.Note, "…")))
	}
	wanted := lines.WithEnding([]byte(strings.Trim(e.text, "\r\n")), lines.Ending(file.Content))
	for at := 0; len(wanted) > 0; at += len(wanted) {
		skipped := bytes.Index(file.Content[at:], wanted)
		if skipped < 0 {
			break
		}
		at += skipped
		rest := file.Content[at+len(wanted):]
		if (at == 0 || file.Content[at-1] == '\n') && (len(rest) == 0 || rest[0] == '\r' || rest[0] == '\n') {
			count++
		}
	}
	return count
}

// isInPlace reports whether a file has an entry just where it was appended.
func isInPlace(file snapshot.File, event journal.Event) bool {
	return event.Entry.IsIn(file.Content)
}

// A loader returns a stored content, or reports false.
type loader func(snapshot.Version) (snapshot.File, bool)

// textOf returns the bytes that an event appended, or "" if they were not all kept.
func textOf(event journal.Event, load loader) string {
	candidates := []string{event.Note + "\n", "\n" + event.Note + "\n", event.Note + "\r\n", "\r\n" + event.Note + "\r\n"}
	if event.Entry.Copy.Exists() {
		copied, _ := load(event.Entry.Copy) // then no checksum matches
		candidates = []string{string(copied.Content)}
	}
	for _, text := range candidates {
		if int64(len(text)) == event.Entry.Length && crc32.ChecksumIEEE([]byte(text)) == event.Entry.CRC {
			return text
		}
	}
	return ""
}
