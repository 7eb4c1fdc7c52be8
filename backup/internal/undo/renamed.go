package undo

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// withoutOthersRenames hides other writers' uncommitted renames from a discard, which then takes back only lines.
func (b *batch) withoutOthersRenames(ctx context.Context, files []*attribution.File) ([]*attribution.File, error) {
	var seen []*attribution.File
	for _, file := range files {
		switch {
		case file.MovedAway() && !file.ChangedBy(b.w.Writer, true):
		case file.RenamedByOther():
			plain, err := file.Unrenamed(ctx)
			if err != nil {
				return nil, err
			}
			seen = append(seen, plain)
		default:
			seen = append(seen, file)
		}
	}
	return seen, nil
}

// followRenames returns where the files at some paths are now, if others have renamed them.
// It stops at a file that the caller has moved since a turn, as a rewind must take that move back too.
func (b *batch) followRenames(paths []string, turn int) (now []string) {
	isOwnMove := func(event journal.Event) bool {
		isMove := event.From != "" || event.To != ""
		return isMove && b.w.Owns(event.Writer) && event.Turn >= turn && event.Kind != journal.Pull
	}
	for _, path := range paths {
		var former []string
		for {
			history := b.w.Journal.History(path)
			next := journal.LastContent(history).To
			if next == "" || slices.Contains(former, next) || slices.ContainsFunc(history, isOwnMove) {
				break
			}
			former, path = append(former, path), next
		}
		b.formerPaths[path] = lists.Distinct(append(b.formerPaths[path], former...))
		now = append(now, path)
	}
	return now
}

// findCarried notes the steps by which the caller's renames onto other files have brought neighbours' lines along.
// Taking such a rename back takes them back to the old path, which must therefore be among paths.
// Once anybody else has changed or committed the new path, the lines stay there.
func (b *batch) findCarried(paths []string, past map[string][]git.Blob, turn int, takesLikely func(string) bool) {
	isRewound := func(event journal.Event) bool {
		isSureEnough := !event.Unsure && (!event.Likely || takesLikely(event.Path))
		return b.w.Owns(event.Writer) && event.Turn >= turn && isSureEnough && event.Kind != journal.Pull
	}
	b.carried = map[journal.Position]bool{}
	rewound := git.NewPathSet(paths)
	for _, from := range paths {
		removal := journal.LastContent(b.w.Journal.Latest(from))
		if !isRewound(removal) || !rewound[removal.To] || len(past[from])+len(past[removal.To]) > 0 {
			continue
		}
		for _, event := range slices.Backward(b.w.Journal.History(removal.To)) {
			if event.CarriedFrom == from {
				b.carried[event.Position()] = true
			} else if !isRewound(event) {
				break
			}
		}
	}
}

// pastBlobsByAnyName is pastBlobs with what was committed under a renamed file's former paths.
func (b *batch) pastBlobsByAnyName(ctx context.Context, then, head string, paths []string) map[string][]git.Blob {
	all := slices.Clone(paths)
	for _, path := range paths {
		all = append(all, b.formerPaths[path]...)
	}
	past := b.pastBlobs(ctx, then, head, all)
	for _, path := range paths {
		for _, former := range slices.Backward(b.formerPaths[path]) {
			if len(past[former]) > 0 { // the file was there before its new path was
				past[path] = append(lists.Filter(past[path], git.Blob.Exists), past[former]...)
			}
		}
	}
	return past
}
