package rules

import (
	"bytes"
	"context"
	"os"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// warnOfMarkers points out new conflict markers. It never refuses, as a test or a manual may well show a conflict.
func (p pending) warnOfMarkers(ctx context.Context) error {
	if p.Forecast != nil {
		return nil
	}
	const largest = 1 << 20
	suspects := lists.Filter(p.Changes, func(change git.Change) bool {
		info, err := os.Stat(p.w.Repo.Abs(change.Path))
		if !change.New.IsFile() || err != nil || info.Size() > largest {
			return false
		}
		// The file on disk is mostly what is being committed, which spares asking git.
		file, err := snapshot.Read(p.w.Repo.Named(change.Path))
		knownClean := file.ID == change.New.ID && conflictsIn(file.Content) == 0
		return err == nil && !knownClean
	})
	contents, _ := p.contents(ctx, suspects) // a warning is not worth a failure
	marked := lists.Filter(suspects, func(change git.Change) bool {
		return conflictsIn(contents[change.New.ID]) > conflictsIn(contents[change.Old.ID])
	})
	if len(marked) > 0 {
		p.w.Console.Warn("this commit adds conflict markers to %s",
			text.Some(p.w.Paths.AllTyped(git.ChangedPaths(marked)), 5))
	}
	return nil
}

func conflictsIn(content []byte) (count int) {
	if lines.IsBinary(content) {
		return 0
	}
	open := false
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte(text.BOM))) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) {
			open = true
		} else if open && bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			open, count = false, count+1
		}
	}
	return count
}
