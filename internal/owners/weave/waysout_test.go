package weave_test

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Each refusal in a game is followed up twice, on copies of the tree: by the refused writer, who yields as the refusal
// says, and by the person, who keeps one side. Either way all the work must then reach a commit.

// A command is one that a tree may refuse.
type command func(*memoryTree) bool

// A followUp is a copy of a tree in which a refusal is followed up.
type followUp struct {
	*memoryTree
	story []string
}

// mostRounds is far more settlements than any game has overlaps.
const mostRounds = 12

func (m *memoryTree) followUp() *followUp {
	fork := *m
	fork.events, fork.pastHeads, fork.turns = slices.Clip(m.events), slices.Clip(m.pastHeads), maps.Clone(m.turns)
	fork.isFollowUp = true
	return &followUp{&fork, []string{fmt.Sprintf("refused at HEAD %q, disk %q", m.head(), m.disk())}}
}

func (f *followUp) tell(format string, args ...any) {
	f.story = append(f.story, fmt.Sprintf(format, args...))
}

func (f *followUp) failf(format string, args ...any) {
	var events []string
	for _, event := range f.events {
		events = append(events, fmt.Sprintf("%s by %s: %q", event.Kind, event.Writer, f.store[event.After.ID]))
	}
	f.t.Fatalf("%s\n%s\n%s\nnow HEAD %q\nnow disk %q",
		strings.Join(events, "\n"), strings.Join(f.story, "\n"), fmt.Sprintf(format, args...), f.head(), f.disk())
}

// tryWaysOut follows a refusal up, and returns false as the refused command does.
func (m *memoryTree) tryWaysOut(writer string, again command) bool {
	if m.isFollowUp {
		return false
	}
	yielding := m.followUp()
	yielding.persist(writer, again)
	yielding.commitEverybody()

	ruled := m.followUp()
	for round := 0; ruled.keepOneSide(len(m.events) + round); round++ {
		if round > mostRounds {
			ruled.failf("the overlaps do not end")
		}
	}
	ruled.commitEverybody()
	return false
}

// persist runs a command, and at each refusal takes the first way out that is printed.
// Where no overlap is the cause, that is to commit the file with everybody's lines.
func (f *followUp) persist(writer string, run command) {
	for round := 0; !run(f.memoryTree); round++ {
		if f.tell("%s is refused: %v", writer, f.refusal); round > mostRounds {
			f.failf("the way out leads nowhere")
		}
		var contested *weave.Contested
		if !errors.As(f.refusal, &contested) || !f.yield(writer, contested.Overlaps) {
			f.commitWithTake(writer)
			return
		}
	}
	f.tell("%s gets through: HEAD %q, disk %q", writer, f.head(), f.disk())
	if f.isWhole != nil && !f.isWhole(f.head()) && f.isWhole(f.disk()) {
		f.failf("a block is broken in the commit")
	}
}

// commitWithTake takes the way out that every refusal prints, resolve's own too. It must leave nothing to refuse.
func (f *followUp) commitWithTake(writer string) {
	f.tell("%s commits with --take", writer)
	disk := f.disk()
	f.commitAll(writer)
	if woven := f.woven(); f.head() != disk || len(woven.Disputes())+len(woven.Changes()) > 0 {
		f.failf("something is left after a commit of the whole file")
	}
}

// yield gives a writer's side of the overlaps that its refusal names to its rival. Other sides are not its to give.
func (f *followUp) yield(writer string, contested []weave.Overlap) bool {
	woven, disk := f.woven(), f.disk()
	offered := woven.NextDisputes(writer, contested)
	if len(offered) == 0 {
		return false
	}
	rival := offered[0].RivalOf(writer)
	var rulings []weave.Ruling
	for _, overlap := range woven.Disputes() {
		isOffered := slices.ContainsFunc(offered, func(o weave.Overlap) bool { return o.First == overlap.First })
		two := lists.Filter(overlap.Sides, func(side weave.Side) bool { return side.Name() == writer || side.Name() == rival })
		if isOffered && len(two) == 2 {
			rulings = append(rulings, weave.Ruling{Overlap: overlap, Yielding: two})
		}
	}
	if len(rulings) == 0 {
		f.failf("resolve finds no overlap at line %d", offered[0].First)
	}
	settled := f.settle(woven, rival, rulings)
	if f.disk() != disk {
		f.failf("to give lines changed the disk")
	}
	return settled
}

// keepOneSide settles the first overlap as the person would, and reports whether there was one.
func (f *followUp) keepOneSide(choice int) bool {
	woven, disk := f.woven(), f.disk()
	overlaps := woven.Disputes()
	if len(overlaps) == 0 {
		return false
	}
	overlap := overlaps[0]
	kept := overlap.Sides[choice%len(overlap.Sides)]
	if !f.settle(woven, kept.Name(), []weave.Ruling{{Overlap: overlap, Version: &kept, Yielding: overlap.Sides}}) {
		return false
	}
	// No word comes or goes but those of the two versions.
	byKey := strings.HasSuffix(f.path, ".json") || strings.HasSuffix(f.path, ".toml")
	if !byKey && !slices.Equal(words(disk, kept.Lines), words(f.disk(), overlap.OnDisk().Lines)) {
		f.failf("more has changed than %q to %q", overlap.OnDisk().Lines, kept.Lines)
	}
	if f.isWhole != nil && !f.isWhole(f.disk()) && f.isWhole(disk) {
		f.failf("a block is broken on disk")
	}
	return true
}

var wordPattern = regexp.MustCompile(`\w+`)

// words lists those of a content and some more lines. Their order and punctuation may be a formatter's.
func words(content string, lines []string) []string {
	return slices.Sorted(slices.Values(wordPattern.FindAllString(content+"\n"+strings.Join(lines, "\n"), -1)))
}

func (f *followUp) settle(woven *weave.Weave, winner string, rulings []weave.Ruling) bool {
	settled, err := woven.Settle(winner, rulings)
	f.tell("line %d goes to %s (kept: %v): %q, %v", rulings[0].First, winner, rulings[0].Version != nil, settled.File.Content, err)
	if f.refused(err) {
		f.commitWithTake(winner)
		return false
	}
	for _, between := range settled.Between {
		f.file(string(between.Content))
	}
	f.record("person", settled.Event)
	f.current = f.file(string(settled.File.Content))
	return true
}

func (f *followUp) commitEverybody() {
	var names []string
	for _, event := range f.events {
		names = append(names, event.Writer)
	}
	// Lines may go to a writer that has had its turn.
	for range 3 {
		for _, name := range lists.Distinct(names) {
			if f.head() != f.disk() {
				f.persist(name, func(m *memoryTree) bool { return m.commitMine(name) })
			}
		}
	}
	if !slices.Equal(words(f.head(), nil), words(f.disk(), nil)) {
		f.failf("everybody has committed, yet the tree is not clean")
	}
}

// In these games the kept version has lines that have since been deleted, typed again or taken back.
func TestAKeptVersionHasTheLinesThatHaveSinceComeAndGone(t *testing.T) {
	for _, seed := range []uint64{497, 728, 740, 1132, 1145, 1358, 2307, 4123, 5275, 5469} {
		playBlocks(t, seed)
	}
}
