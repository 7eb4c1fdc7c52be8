package provenance

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A NeedKind is why something needs the person.
type NeedKind string

// The kinds of need, the most urgent first.
const (
	NeedVanished  NeedKind = "vanished"
	NeedOverlap   NeedKind = "overlap"
	NeedConflict  NeedKind = "conflict"
	NeedFinished  NeedKind = "finished"  // a session has ended, and its work is not shipped
	NeedAbandoned NeedKind = "abandoned" // work is parked, or its writer has long been quiet
)

// A Need is one thing that waits for the person.
type Need struct {
	Kind     NeedKind
	Subject  string // the place, branch or writer that it is about; may be ""
	Detail   string // a sentence
	Writers  []string
	Paths    []string
	Versions []Version // of an overlap: the committed one, and then each writer's
	Actions  []Action
}

// A Version is what stands in an overlap's place for one writer, or in HEAD.
type Version struct {
	Writer    string // "" if it is not known
	Committed bool
	OnDisk    bool
	Lines     []string // with their ends; nil if the file is not text, or may not be quoted
	Keep      Action   // settles the overlap for this writer
}

func (a advisor) needs(ctx context.Context, ways map[string][]Action) ([]Need, error) {
	contested, err := a.overlaps(ctx)
	return slices.Concat(a.losses(), contested, a.conflicts(), a.unshipped(ways), a.parked()), err
}

// losses names each file in its commands, as a bare --vanished would also bring back losses that are too old to list.
func (a advisor) losses() (needs []Need) {
	byWriters := map[string][]Loss{}
	for _, loss := range a.tree.Vanished {
		key := strings.Join(loss.Writers, "\x00")
		byWriters[key] = append(byWriters[key], loss)
	}
	for _, key := range slices.Sorted(maps.Keys(byWriters)) {
		for losses := range slices.Chunk(byWriters[key], mostInCommand) {
			need := Need{Kind: NeedVanished, Writers: losses[0].Writers}
			need.Detail = fmt.Sprintf("Uncommitted work in %s left the disk unasked.", text.Count(len(losses), "file"))
			var operands []string
			for _, loss := range losses {
				need.Paths, operands = append(need.Paths, loss.Path), append(operands, Operand(loss.Path))
			}
			add := func(label string, words ...string) {
				need.Actions = append(need.Actions, a.action(label, append(words, operands...)...))
			}
			add("Preview", "backup", "restore", "--vanished", "--dry-run")
			add("Restore", "backup", "restore", "--vanished")
			add("It was meant", "backup", "dismiss")
			needs = append(needs, need)
		}
	}
	return needs
}

func (a advisor) overlaps(ctx context.Context) (needs []Need, err error) {
	for _, contested := range a.tree.contested {
		if contested.Conflicted {
			continue
		}
		file, err := overlaps.Of(ctx, contested)
		if err != nil {
			return nil, err
		}
		if len(file.Overlaps) == 0 {
			needs = append(needs, Need{
				Kind: NeedOverlap, Subject: file.Path, Paths: []string{file.Path}, Writers: file.Credit().Writers,
				Detail:  "Several writers changed the same lines, and their versions cannot be told apart.",
				Actions: []Action{a.action("See whose lines they are", "who", "--lines", Operand(file.Path))},
			})
			continue
		}
		// Only a file that the index lacks can be ignored.
		mayQuote := file.Index.Exists() || file.Untracked || a.w.MayQuote(ctx, file.Path)
		for _, overlap := range file.Overlaps {
			needs = append(needs, a.overlap(file, overlap, mayQuote))
		}
	}
	return needs, nil
}

func (a advisor) overlap(file overlaps.File, overlap weave.Overlap, mayQuote bool) Need {
	need := Need{Kind: NeedOverlap, Subject: file.Path, Paths: []string{file.Path}}
	if file.IsWhole() {
		need.Detail = "It is not text, so one writer's version counts whole."
	} else if need.Subject += fmt.Sprint(":", overlap.First); overlap.Last > overlap.First {
		need.Subject += fmt.Sprint("-", overlap.Last)
	}
	quote := func(lines []string) []string {
		if file.IsWhole() || !mayQuote {
			return nil
		}
		return append([]string{}, lines...)
	}
	place := file.PlaceOf(overlap)
	operand := Operand(place.Spell(a.w))
	need.Versions = []Version{{Committed: true, Lines: quote(overlap.Committed)}}
	for _, side := range overlap.Sides {
		need.Writers = append(need.Writers, side.Writer)
		keep := a.action("Keep "+writer.Label(side.Writer), "resolve", operand, "--keep", side.Name())
		if !file.KeepsOnlyOne(place, side.Name()) {
			need.Detail = "Another overlap lies at the same line."
			keep = a.action(keep.Label+", when asked", "resolve", operand)
		}
		need.Versions = append(need.Versions, Version{
			Writer: side.Writer, OnDisk: side.Writer == overlap.OnDisk().Writer, Lines: quote(side.Lines), Keep: keep,
		})
	}
	need.Actions = []Action{a.action("Decide in a terminal", "resolve", operand)}
	return need
}

func (a advisor) conflicts() (needs []Need) {
	for _, path := range a.tree.Paths {
		if path.State == Conflicted {
			needs = append(needs, Need{
				Kind: NeedConflict, Subject: path.Path, Paths: []string{path.Path},
				Detail:  "git left a conflict in it. Edit the file first.",
				Actions: []Action{a.git("Mark it settled", a.tree.Root, "--literal-pathspecs", "add", "--", path.Path)},
			})
		}
	}
	if operation := a.tree.Operation; operation != "" {
		needs = append(needs, Need{
			Kind: NeedConflict, Subject: "git " + operation, Detail: "It has begun, and is not finished.",
			Actions: []Action{a.git("Finish", a.tree.Root, operation, "--continue")},
		})
	}
	if open := a.tree.Resolving; open != nil {
		finish := []string{"pull", "--continue"}
		if open.finisher != "" && open.finisher != writer.Person {
			finish = append(finish, "--as", open.finisher)
		}
		needs = append(needs, Need{
			Kind: NeedConflict, Subject: open.Branch, Writers: []string{open.Writer},
			Detail: "A pull --resolve is open. Edit the files in " + open.Dir + " first.",
			Actions: []Action{
				a.git("See the conflict", open.Dir, "diff"),
				a.action("Finish", finish...), a.action("Give up", "pull", "--abort"),
			},
		})
	}
	return needs
}

// unshipped lists the work that its writer will take no further.
func (a advisor) unshipped(ways map[string][]Action) []Need {
	var finished, abandoned []Need
	for _, session := range a.tree.Writers {
		need := Need{Kind: NeedFinished, Writers: []string{session.Name}, Actions: ways[session.Name]}
		switch {
		case a.w.Heir(session.Name) != session.Name: // its parent answers for it
			continue
		case session.Work == Uncommitted:
			own := lists.Filter(a.tree.Paths, func(path Verdict) bool { return slices.Contains(path.uncommittedBy, session.Name) })
			for _, path := range own {
				need.Paths = append(need.Paths, path.Path)
			}
			need.Detail = "uncommitted changes in " + text.Count(len(own), "file")
		case session.Work == Committed && a.canPush(session):
			need.Detail = "commits that are not pushed"
		case session.Work == Committed && session.Branch != "":
			need.Detail = "commits on " + session.Branch + " that are not merged"
		case len(a.maybeBy(session.Name)) > 0:
			need.Paths = a.maybeBy(session.Name)
			need.Detail = "changes in " + text.Count(len(need.Paths), "file") + " that may also be your own saves"
		default:
			continue
		}
		if session.Doing == Finished {
			need.Detail = "Its session ended with " + need.Detail + "."
			finished = append(finished, need)
		} else if session.Doing == Waiting && !session.Active {
			need.Kind, need.Detail = NeedAbandoned, "It has gone quiet, and left "+need.Detail+"."
			abandoned = append(abandoned, need)
		}
	}
	return append(finished, abandoned...)
}

func (a advisor) parked() (needs []Need) {
	for _, branch := range a.w.Journal.AllBranches() {
		if branch.Parked && branch.Place != journal.Held && branch.Ended == "" {
			needs = append(needs, Need{
				Kind: NeedAbandoned, Subject: branch.Name, Writers: []string{branch.Writer},
				Paths: git.ChangedPaths(branch.Changes), Detail: "This branch is parked, and nobody has taken it up.",
				Actions: []Action{
					a.git("See it", a.tree.Root, "diff", text.Short(branch.Fork), branch.Ref(), "--"),
					a.action("Take it up", "branch", branch.Name),
				},
			})
		}
	}
	return needs
}
