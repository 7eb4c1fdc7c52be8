package guard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An Override is a change to lines that other active writers have not committed.
type Override struct {
	Path       string
	Writers    []string
	lines      []weave.Change
	key        string // the same for the same change to the same lines
	contentKey string
}

// contentKey stands for any change to one content of a file. A writer that was sent to read it has had its warning.
func contentKey(path string, content snapshot.File) string {
	return record.Name(path + "\x00" + content.ID)
}

// warnings are the keys of the overrides that a writer has been denied once.
type warnings struct {
	Keys []string `json:"keys"`
}

const mostWarnings = 200

func (t *tree) warningsFile() string { return t.w.Journal.WriterFile(t.w.Writer, "warnings") }

// checkOthersLines finds the overrides among the results that can be foreseen.
// It denies those of an edit tool or a patch, unless the caller has been warned of them.
func (s *Session) checkOthersLines(ctx context.Context) error {
	for _, t := range s.trees {
		for _, path := range slices.Sorted(maps.Keys(t.Foreseen)) {
			if t.derived[path] { // an overlap that it makes is told after the call
				continue
			}
			override, err := t.findOverride(ctx, path, t.Foreseen[path])
			if err != nil {
				s.caller.Console.Warn("%v", err)
			} else if len(override.lines) > 0 {
				t.Overrides = append(t.Overrides, override)
			}
		}
	}
	for _, t := range s.trees {
		if len(t.Overrides) == 0 {
			continue
		}
		warned, _, _ := record.Load[warnings](t.warningsFile())
		fresh := lists.Filter(t.Overrides, func(o Override) bool {
			wasWarned := slices.Contains(warned.Keys, o.key) || slices.Contains(warned.Keys, o.contentKey)
			return t.edited[o.Path] && !wasWarned
		})
		for _, override := range fresh {
			t.warnings = append(t.warnings, override.key)
		}
		if len(fresh) > 0 {
			return t.refuseOverrides(fresh)
		}
	}
	return nil
}

// RememberWarnings lets the overrides that Judge has just denied pass the next time.
func (s *Session) RememberWarnings() {
	for _, t := range s.trees {
		if len(t.warnings) == 0 {
			continue
		}
		t.w.Console.WarnIfUnjournalled(record.Change(t.warningsFile(), func(error) {}, func(warned *warnings) error {
			warned.Keys = append(warned.Keys[max(0, len(warned.Keys)-mostWarnings):], t.warnings...)
			return nil
		}))
	}
}

// isNeighbour reports whether a writer's lines are to be protected from the caller's edits.
// A subagent is meant to change its parent's.
func (t *tree) isNeighbour(name string) bool {
	return !t.w.ActsFor(name) && t.w.IsActive(t.w.Heir(name))
}

func (t *tree) findOverride(ctx context.Context, path, result string) (Override, error) {
	w, override := t.w, Override{Path: path}
	if w.Repo.Outside || w.Config.Communal(path) || !t.neighbourWrote(path) {
		return override, nil
	}
	_, files, err := attribution.InspectPaths(ctx, w, []string{path})
	// A conflict that a merge left is for anybody to settle.
	if err != nil || len(files) != 1 || files[0].Submodule || files[0].Conflicted {
		return override, err
	}
	woven, err := files[0].Weave(ctx)
	if err != nil {
		return override, err
	}
	now := files[0].Current().Content
	// A neighbour may have written since the result was foreseen.
	if edit, known := t.forecasts[path]; known && edit.seen != files[0].Current().Version {
		var applies bool
		if result, applies = edit.result(string(now)); !applies {
			return override, nil
		}
	}
	next, gained := lines.Split([]byte(result)), lines.Gained(now, []byte(result))
	hunks, edit := lines.Diff(lines.Split(now), next), path
	for _, change := range woven.Changes() {
		at := slices.IndexFunc(hunks, func(h lines.Hunk) bool {
			return h.OldStart < change.Number && change.Number <= h.OldEnd
		})
		writers := t.neighboursOf(change)
		if at < 0 || len(writers) == 0 || !isLost(change.Text, gained) {
			continue
		}
		override.Writers, override.lines = append(override.Writers, writers...), append(override.lines, change)
		edit += "\x00" + change.Text + "\x00" + strings.Join(next[hunks[at].NewStart:hunks[at].NewEnd], "")
	}
	override.Writers = lists.Distinct(override.Writers)
	override.key, override.contentKey = record.Name(edit), contentKey(path, files[0].Current())
	return override, nil
}

// neighboursOf lists the writers who would lose work with a line.
// If the caller has changed that line before, they have lost their work already.
func (t *tree) neighboursOf(change weave.Change) []string {
	credit := attribution.Credit(change.Authors)
	if change.Deleted || change.Cosmetic() || credit.Unsure || slices.Contains(credit.Writers, t.w.Writer) {
		return nil
	}
	return lists.Filter(credit.Writers, t.isNeighbour)
}

// isLost reports whether an edit leaves fewer of a line, rather than moving it or giving it a line end.
func isLost(line string, gained map[string]int) bool {
	line = strings.TrimRight(line, "\r\n")
	return strings.TrimSpace(line) != "" && gained[line]+gained[line+"\n"]+gained[line+"\r\n"] < 0
}

// neighbourWrote reports whether a file's history has a neighbour in it.
// Asking this first spares most edits a git call.
func (t *tree) neighbourWrote(path string) bool {
	if !t.w.Journal.HasHistory(path) || len(t.w.ActiveOthers()) == 0 {
		return false
	}
	var names []string
	for _, event := range t.w.Journal.History(path) {
		names = append(names, event.Writers()...)
	}
	return slices.ContainsFunc(lists.Distinct(names), t.isNeighbour)
}

func (t *tree) refuseOverrides(overrides []Override) error {
	var paths, writers []string
	for _, override := range overrides {
		paths, writers = append(paths, override.Path), append(writers, override.Writers...)
	}
	writers = lists.Distinct(writers)
	return deny("this would change lines of %s that have not been committed by %s",
		text.Some(t.w.Paths.AllTyped(paths), 5), writer.StillActive(writers...)).
		About(paths...).Show(rules.DescribeChanges(overrides[0].lines)+rules.DescribeTasks(t.w, writers)).
		Fix("leave those lines as they are if you can; to see whose each is: %s",
			t.w.Paths.Offer("who --lines", paths...)).
		Fix("if they must change, make the same edit again: it will pass, and their writer will be told")
}
