package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

const (
	contextLines = 2
	mostRows     = 400
	longestRow   = 1000
)

// A diff is one file's uncommitted change. A row of context has the state clean.
type diff struct {
	Rows    []provenance.Line `json:"rows"`
	Omitted int               `json:"omitted"`
	Sides   []side            `json:"sides"`            // of a collision
	Settle  string            `json:"settle,omitempty"` // the command that settles it
}

// A side is what one writer did to lines that another changed too.
type side struct {
	Writer string    `json:"writer"`
	Time   time.Time `json:"time,omitzero"`
	Patch  []string  `json:"patch"`
}

func diffs(
	ctx context.Context, w *workspace.Workspace, caller provenance.Caller, paths []string,
) (map[string]diff, error) {
	verdicts, err := provenance.Who(ctx, caller, paths, provenance.WhoOptions{Lines: true})
	if err != nil {
		return nil, err
	}
	all := map[string]diff{}
	for _, verdict := range verdicts.Paths {
		file, _ := snapshot.Read(w.Repo.Abs(verdict.Path)) // an unreadable file is shown without context
		rows := withContext(verdict.Lines, lines.Split(file.Content))
		one := diff{Rows: rows[:min(len(rows), mostRows)], Omitted: max(0, len(rows)-mostRows)}
		for i := range one.Rows {
			one.Rows[i].Text = shown(one.Rows[i].Text)
		}
		if verdict.State == provenance.Conflicted {
			one.Sides = sidesOfMerge(ctx, w, verdict.Path)
		} else if verdict.Advice == provenance.Ask {
			one.Settle = w.Paths.Offer("resolve", verdict.Path)
			if one.Sides, err = sidesOfCollision(ctx, w, verdict.Path); err != nil {
				return nil, err
			}
		}
		all[verdict.Path] = one
	}
	return all, nil
}

// shown spells out the characters that would hide or reorder a line's text.
func shown(line string) string {
	return text.Block(strings.TrimRight(line[:min(len(line), longestRow)], "\r\n"))
}

// withContext puts a few of the file's unchanged lines around the changed ones.
func withContext(changes []provenance.Line, texts []string) []provenance.Line {
	rows := []provenance.Line{}
	// done is the last line on disk that has been passed, and shift is how far the disk has moved from HEAD at that
	// line.
	done, shift := 0, 0
	keep := func(first, last int) {
		for number := max(first, done+1); number <= min(last, len(texts)); number++ {
			rows, done = append(rows, provenance.Line{
				Number: number, Change: provenance.Clean, Text: texts[number-1],
			}), number
		}
	}
	whole := []provenance.Line{}
	for _, change := range changes {
		at := change.Number
		if change.Change == provenance.Deleted {
			at += shift
		} else if at <= done {
			whole = append(whole, change)
			continue
		}
		if len(rows) > 0 {
			keep(done+1, min(done+contextLines, at-1))
		}
		keep(at-contextLines, at-1)
		if rows = append(rows, change); change.Change == provenance.Deleted {
			shift--
		} else {
			done, shift = at, shift+1
		}
	}
	if len(rows) > 0 {
		keep(done+1, done+contextLines)
	}
	return append(whole, rows...)
}

func patch(before, after []byte) []string {
	const mostLines, header = 40, 2
	if lines.IsBinary(before) || lines.IsBinary(after) {
		return []string{" binary content"}
	}
	rows := lines.Split([]byte(lines.Unified("", "", before, after, mostLines)))
	for i := range rows {
		rows[i] = shown(rows[i])
	}
	return rows[min(header, len(rows)):]
}

func sidesOfCollision(ctx context.Context, w *workspace.Workspace, path string) (sides []side, err error) {
	_, files, err := attribution.InspectPaths(ctx, w, []string{path})
	var steps []*weave.Step
	for _, file := range files {
		for _, collision := range file.Collisions {
			steps = append(steps, collision.Authors...)
		}
	}
	slices.SortFunc(steps, func(a, b *weave.Step) int { return cmp.Compare(a.Position(), b.Position()) })
	steps = slices.Compact(steps)
	const mostSides = 6
	for _, step := range steps[max(0, len(steps)-mostSides):] {
		before, beforeErr := w.Store.Get(step.Before)
		after, afterErr := w.Store.Get(step.After)
		one := side{strings.Join(step.Writers(), " or "), step.Time, []string{" this change is no longer stored"}}
		if beforeErr == nil && afterErr == nil && step.HasContent() {
			one.Patch = patch(before.Content, after.Content)
		}
		sides = append(sides, one)
	}
	return sides, err
}

func sidesOfMerge(ctx context.Context, w *workspace.Workspace, path string) []side {
	stage := func(number string) []byte {
		content, _ := w.Repo.Git("cat-file", "blob", ":"+number+":"+path).Output(ctx) // a side may lack the file
		return content
	}
	base := stage("1")
	return []side{{Writer: "ours", Patch: patch(base, stage("2"))}, {Writer: "theirs", Patch: patch(base, stage("3"))}}
}
