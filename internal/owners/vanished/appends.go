package vanished

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// An append stores no content. Its event has the start of the entry and a checksum, which for a short entry is all.

// withAppends returns what a file held after a state's appends, if the next content lacks some of them.
// uncopied is set if one of those cannot be told from its event.
func withAppends(held state, content, committed, next snapshot.File) (appended snapshot.File, uncopied bool) {
	isMissing := func(event journal.Event) bool { return lacks(next, event) && lacks(committed, event) }
	if !slices.ContainsFunc(held.appends, isMissing) {
		return content, false
	}
	if !content.Exists() {
		content = committed
	}
	text := slices.Clone(content.Content)
	for _, event := range held.appends {
		if isInPlace(content, event) { // a copy can be made between an append and its event
			continue
		}
		entry, known := entryOf(event)
		if known && (isMissing(event) || lacks(content, event)) {
			text = append(text, entry...)
		}
		uncopied = uncopied || !known && isMissing(event)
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

// lacks reports whether a file has no trace of an entry. A purge leaves none to look for.
func lacks(file snapshot.File, event journal.Event) bool {
	return !file.Oversized() && !isInPlace(file, event) &&
		!bytes.Contains(file.Content, []byte(strings.TrimSuffix(event.Note, "…")))
}

// isInPlace reports whether a file has an entry just where it was appended.
func isInPlace(file snapshot.File, event journal.Event) bool {
	entry := event.Entry
	end := entry.Offset + entry.Length
	return end <= int64(len(file.Content)) && entry.Summed <= entry.Length &&
		crc32.ChecksumIEEE(file.Content[end-entry.Summed:end]) == entry.CRC
}

// entryOf returns the bytes that an event appended, if its note has them all.
func entryOf(event journal.Event) (string, bool) {
	for _, ending := range []string{"\n", "\r\n"} {
		for _, entry := range []string{event.Note + ending, ending + event.Note + ending} {
			if int64(len(entry)) == event.Entry.Length && crc32.ChecksumIEEE([]byte(entry)) == event.Entry.CRC {
				return entry, true
			}
		}
	}
	return "", false
}
