// Package vanished finds uncommitted work that has left the disk without anybody asking cotenant for that,
// as after a git reset --hard in a terminal, or a script that writes over a file.
package vanished

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A suspect is a change to a file, from Base to Version, that may be gone.
type suspect struct {
	Path          string
	Base, Version snapshot.Version

	// These are set once it is confirmed.
	lost []string // the added lines that are nowhere
	kept int      // how many added lines are somewhere
}

// confirmSuspects returns the suspects that are really lost, and can be restored.
// A change is lost if it is neither on disk nor in a recent commit or stash.
func confirmSuspects(ctx context.Context, w *workspace.Workspace, suspects []suspect) []suspect {
	offDisk := keepLost(w, suspects, func(path string) []snapshot.File {
		now, _ := snapshot.Read(w.Repo.Abs(path)) // what cannot be read holds nothing
		return []snapshot.File{now}
	})
	offDisk = slices.DeleteFunc(offDisk, func(s suspect) bool { return w.Repo.Ignores(ctx, s.Path) })
	if len(offDisk) == 0 {
		return nil
	}
	var paths []string
	for _, one := range offDisk {
		paths = append(paths, one.Path)
	}
	commits, _ := w.Repo.ChangesAnywhere(ctx, paths, 10) // an unborn branch has none
	return keepLost(w, offDisk, func(path string) []snapshot.File {
		now, _ := snapshot.Read(w.Repo.Abs(path))
		holders := []snapshot.File{now}
		for _, change := range commits[path] {
			for _, blob := range []git.Blob{change.New, change.Old} {
				if committed, err := w.CheckedOut(ctx, path, blob); err == nil && committed.Exists() {
					holders = append(holders, committed)
				}
			}
		}
		return holders
	})
}

// keepLost returns the suspects whose change is not in the contents that holders gives for their paths.
func keepLost(w *workspace.Workspace, suspects []suspect, holders func(path string) []snapshot.File) (lost []suspect) {
	for _, one := range suspects {
		if !one.Version.Exists() || !w.Store.Has(one.Version) || one.Base.ID == one.Version.ID {
			continue
		}
		held := holders(one.Path)
		mayHoldAll := func(file snapshot.File) bool { return file.ID == one.Version.ID || file.Oversized() }
		if slices.ContainsFunc(held, mayHoldAll) {
			continue
		}
		base, _ := w.Store.Get(one.Base) // without it, every line counts as new
		version, err := w.Store.Get(one.Version)
		added := gained(base.Content, version.Content)
		one.lost = lostLines(base.Content, added, held)
		one.kept = len(added) - len(one.lost)
		// A change that adds no words, such as a deletion, is gone if the file is as it was.
		undone := len(added) == 0 && held[0].ID == one.Base.ID
		if gone := len(one.lost) > 0 || undone; gone && err == nil {
			lost = append(lost, one)
		}
	}
	return lost
}

// lostLines returns the added lines of which most words are in nothing that the holders have gained over base.
// Going by words lets a formatter rewrap a line, and a rename change part of it.
func lostLines(base []byte, added []string, holders []snapshot.File) []string {
	kept := map[string]bool{}
	for _, holder := range holders {
		for _, line := range gained(base, holder.Content) {
			for _, word := range words(line) {
				kept[word] = true
			}
		}
	}
	return lists.Filter(added, func(line string) bool {
		all := words(line)
		return 2*len(lists.Filter(all, func(word string) bool { return kept[word] })) < len(all)
	})
}

// gained lists the lines with words that after has more of than before.
func gained(before, after []byte) (added []string) {
	for line, count := range lines.Gained(before, after) {
		if count > 0 && len(words(line)) > 0 {
			added = append(added, line)
		}
	}
	return added
}

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
}

// writers says who wrote a confirmed suspect's lost lines, as far as the events up to a position tell.
// "" is the unknown writer.
func (s suspect) writers(w *workspace.Workspace, until journal.Position) (names []string) {
	unclaimed := git.NewPathSet(s.lost)
	for _, event := range slices.Backward(w.Journal.Latest(s.Path)) {
		bringsOthersLines := event.Kind == journal.Restore || event.Kind == journal.Pull
		if event.Position() > until || !event.HasContent() || bringsOthersLines {
			continue
		}
		before, _ := w.Store.Get(event.Before) // a pruned one tells nothing
		after, _ := w.Store.Get(event.After)
		wrote := len(s.lost) == 0 && event.After == s.Version
		for _, line := range gained(before.Content, after.Content) {
			wrote = wrote || unclaimed[line]
			delete(unclaimed, line)
		}
		if wrote {
			names = append(names, event.Writers()...)
		}
	}
	for i := range names {
		names[i] = w.Heir(names[i])
	}
	if len(unclaimed) > 0 || len(names) == 0 {
		names = append(names, "")
	}
	return lists.Distinct(names)
}
