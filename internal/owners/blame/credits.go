// Package blame tells who wrote each line of a file, committed or not, and shares the answer with other clones as
// git notes.
//
// The package follows lines through the journal and never asks how they were committed. So the answer is the same
// after a commit by plain git, an amend or a rebase.
package blame

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Of returns the author of each line of file, which is a path's content on disk or in a commit.
func Of(w *workspace.Workspace, path string, file snapshot.File) []journal.Author {
	const longReplay = 8
	stored, events := read(w, path)
	events = leadingTo(events, file.Version)
	if len(events) > longReplay {
		stored, events = fold(w, path, stored, events)
	}
	return replay(w, path, stored, events, file)
}

// Keep stores who wrote a path's lines, going by the path's history. Call Keep before dropping any event or snapshot of
// that history, or the authors are lost.
func Keep(w *workspace.Workspace, path string) {
	stored, events := read(w, path)
	fold(w, path, stored, events)
}

// read returns a path's stored credits, and the events since.
func read(w *workspace.Workspace, path string) (journal.Credits, []journal.Event) {
	stored, events := w.Journal.Credits(path), w.Journal.History(path)
	for _, event := range slices.Backward(events) {
		if event.From != "" && event.Position() > stored.Until { // a renamed file takes its credits along
			earlier := w.Journal.Credits(event.From)
			if earlier.Until > stored.Until && earlier.Until < event.Position() {
				stored = earlier
			}
		}
	}
	// An adoption or a settled overlap changes who may commit a line, not who wrote it.
	events = lists.Filter(journal.Following(events, stored.Until), func(event journal.Event) bool {
		return !event.OnlyReassigns()
	})
	for i := range events {
		events[i].Settlement = nil
	}
	return stored, events
}

// leadingTo drops the events that came after a content was last written or committed.
func leadingTo(events []journal.Event, version snapshot.Version) []journal.Event {
	for i, event := range slices.Backward(events) {
		commitsIt := event.Kind == journal.Anchor && event.Before.ID == version.ID
		if event.After.ID == version.ID || commitsIt {
			return events[:i+1]
		}
	}
	return events
}

// fold works events into the stored credits, and returns the new credits and the events that are left.
func fold(
	w *workspace.Workspace, path string, stored journal.Credits, events []journal.Event,
) (journal.Credits, []journal.Event) {
	end := len(events)
	for _, call := range w.Journal.Calls() { // an open call may yet insert an event among the later events
		if mayWrite := call.Anywhere || call.Names(path); mayWrite && !call.Killed {
			end = min(end, len(events)-len(journal.Following(events, call.Position())))
		}
	}
	for end > 0 && events[end-1].Kind != journal.Append && !events[end-1].After.Exists() {
		end-- // a deleted file may come back
	}
	if end == 0 {
		return stored, events
	}
	file, err := w.Store.Get(events[end-1].After)
	if events[end-1].Kind == journal.Append { // which has no snapshot
		file, err = snapshot.Read(w.Repo.Named(path))
		end = len(events)
	}
	if err != nil || !file.Exists() || file.Oversized() || lines.IsBinary(file.Content) {
		return stored, events
	}
	folded := journal.Credits{Path: path, Until: events[end-1].Position()}
	places, texts := map[journal.Author]int{}, lines.Split(file.Content)
	for i, author := range replay(w, path, stored, events[:end], file) {
		if _, listed := places[author]; !listed {
			places[author], folded.Authors = len(folded.Authors), append(folded.Authors, author)
		}
		folded.Sums, folded.By = append(folded.Sums, sum(texts[i])), append(folded.By, places[author])
	}
	_ = w.Journal.SaveCredits(folded) // a caller that may only read still gets its answer
	return folded, events[end:]
}

func replay(
	w *workspace.Workspace, path string, stored journal.Credits, events []journal.Event, file snapshot.File,
) []journal.Author {
	texts := lines.Split(file.Content)
	authors := make([]journal.Author, len(texts))
	if len(events) > 0 {
		origins := weave.NewChain(events, snapshot.Version{}, file.Version).Origins(weave.Contents{
			Current: file, Load: w.Store.Get, Path: path,
		})
		received := receivedLines{w, map[string]map[uint32]bool{}}
		for i := 0; i < len(origins) && len(origins) == len(texts); i++ {
			authors[i], texts[i] = authorOf(origins[i], received), origins[i].Text
		}
	}
	for i, earlier := range match(stored.Sums, texts) {
		isCredited := earlier >= 0 && earlier < len(stored.By) && uint(stored.By[earlier]) < uint(len(stored.Authors))
		if authors[i].Writer == "" && isCredited && stored.Authors[stored.By[earlier]] != (journal.Author{}) {
			authors[i] = stored.Authors[stored.By[earlier]]
		}
	}
	return authors
}

// authorOf is the unknown writer for a step that only brought lines from elsewhere, or that may be the person's save.
func authorOf(origin weave.Origin, received receivedLines) journal.Author {
	step := origin.Step
	isGits := step.Kind == journal.Run && step.Note == "git"
	if isGits || received.has(step, origin.Text) {
		return journal.Author{Secondhand: true}
	}
	wroteLines := step.Restored || step.Kind.DirectEdit() || step.Kind.Cooperative()
	if step.Writer == "" || step.InDoubt() || step.Reset || step.IsFromBranch() || !wroteLines {
		return journal.Author{Secondhand: origin.Reformatted}
	}
	// What a hook writes is mostly a form of somebody's lines that is not recognised as one.
	return journal.Author{Writer: step.Writer, Turn: step.Turn, Likely: step.Likely || step.ByHook}
}

// receivedLines knows the lines of the blobs that steps have received, and reads each blob once.
type receivedLines struct {
	w    *workspace.Workspace
	sums map[string]map[uint32]bool // nil for a blob that git no longer has
}

// has reports whether a step may have received a line.
func (r receivedLines) has(step *weave.Step, line string) bool {
	return slices.ContainsFunc(step.Received, func(id string) bool {
		if _, read := r.sums[id]; !read {
			r.sums[id] = nil
			if file, err := r.w.Store.Get(snapshot.OfBlob(git.Blob{Mode: git.ModeFile, ID: id})); err == nil {
				r.sums[id] = map[uint32]bool{}
				for _, text := range lines.Split(file.Content) {
					r.sums[id][sum(text)] = true
				}
			}
		}
		return r.sums[id] == nil || r.sums[id][sum(line)]
	})
}

// sum leaves out white space, which formatters and line-end conversion change.
func sum(line string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(strings.TrimPrefix(line, text.BOM)), "")))
}

// match gives each text the place of the same line among some checksums, or -1.
func match(sums []uint32, texts []string) []int {
	places := slices.Repeat([]int{-1}, len(texts))
	if len(sums) == 0 {
		return places
	}
	old, next := make([]string, len(sums)), make([]string, len(texts))
	for i := range sums {
		old[i] = strconv.Itoa(int(sums[i]))
	}
	for i := range texts {
		next[i] = strconv.Itoa(int(sum(texts[i])))
	}
	hunks := append(lines.Diff(old, next), lines.Hunk{
		OldStart: len(old), OldEnd: len(old), NewStart: len(next), NewEnd: len(next),
	})
	displaced, at := map[string][]int{}, 0
	for _, h := range hunks {
		for ; at < h.NewStart; at++ {
			places[at] = at + h.OldStart - h.NewStart
		}
		for i := h.OldStart; i < h.OldEnd; i++ {
			displaced[old[i]] = append(displaced[old[i]], i)
		}
		at = h.NewEnd
	}
	for i := range places {
		if moved := displaced[next[i]]; places[i] < 0 && len(moved) > 0 {
			places[i], displaced[next[i]] = moved[0], moved[1:]
		}
	}
	return places
}
