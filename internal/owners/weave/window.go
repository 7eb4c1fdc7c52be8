package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A window is the part of a chain to replay, and how HEAD lines up with it.
type window struct {
	steps   []*Step
	base    int          // the steps up to this one are settled, and replayed only for their lines' authors
	anchor  int          // HEAD is compared with the content after this step
	hunks   []lines.Hunk // how they differ, if exact
	flipped []string     // the moves that HEAD lacks, if exact
	// open tells, for each step up to the anchor, whether HEAD lacks it. It is nil if the journal does not say.
	open       []bool
	lacksSteps bool // HEAD may lack other changes too
	exact      bool
	since      journal.Position // the steps before it are committed
}

// window starts at the last content that equals HEAD's and comes before step limit.
// The content that an erasure left does not count, as the work before it is still uncommitted.
func (c *Chain) window(limit int) window {
	if renames := c.renames(); len(renames) > 0 {
		limit = min(limit, slices.Index(c.steps, renames[0]))
	}
	headAt := -1
	for i, step := range c.steps[:min(limit, len(c.steps))] {
		// A change of mode alone comes after HEAD, unless no step had HEAD's mode.
		noExactMatchYet := headAt < 0 || c.steps[headAt].After != c.head
		matchesButForMode := step.After.ID == c.head.ID && noExactMatchYet
		if (step.After == c.head || matchesButForMode) && !step.Erases {
			headAt = i
		}
	}
	if found, pulled := c.sincePull(headAt, limit); pulled {
		return found
	}
	for _, anchor := range slices.Backward(c.anchors) {
		if anchor.Before.ID != c.head.ID {
			continue
		}
		at, first := c.readBy(anchor), 0
		if headAt >= 0 && len(anchor.Hunks)+len(anchor.Flipped) == 0 && anchor.Before.ID != anchor.After.ID {
			// The commit took a stored content. A step that it left out may have led to the same one again.
			for _, taken := range c.endsOfTaken(anchor, at) {
				if taken >= 0 && headAt <= at && c.steps[taken].After == c.head {
					headAt = min(headAt, taken)
				}
			}
			break
		}
		for i, step := range c.steps[:max(at, 0)] {
			if step.madeAt() != 0 && step.madeAt() < anchor.CommittedBefore() {
				first = i
			}
		}
		differsInMode := at >= 0 && at == headAt && c.steps[at].After != c.head
		if at > headAt || differsInMode {
			found := window{
				steps: c.steps[first:], anchor: at - first, hunks: anchor.Hunks, flipped: anchor.Flipped,
				exact: true, since: anchor.CommittedBefore(),
			}
			found.findOpen(anchor)
			return found
		}
		break
	}
	if headAt < 0 {
		return window{steps: c.steps, anchor: len(c.steps) - 1 - c.sinceHead}
	}
	if slices.ContainsFunc(c.steps[headAt+1:], func(s *Step) bool { return s.Kind == journal.Rewind }) {
		// A rewind may have brought back another writer's line.
		return window{steps: c.steps, base: headAt, anchor: headAt, exact: true}
	}
	found := window{steps: c.steps[headAt:], exact: true}
	for _, step := range c.steps[:headAt+1] {
		if step.madeAt() != 0 && step.Kind != journal.Adopt {
			found.since = step.madeAt() + 1
		}
	}
	return found
}

// readBy returns the index of the step whose content an anchor's commit read, or -1. The file may have left that content
// and come back to it while the commit was being made.
func (c *Chain) readBy(anchor journal.Event) int {
	journalled := 0 // the last step that the commit can have known of
	for i, step := range c.steps {
		if step.madeAt() != 0 && step.madeAt() <= anchor.ReadPosition() {
			journalled = i
		}
	}
	hasContent := func(step *Step) bool { return step.After == anchor.After }
	if later := slices.IndexFunc(c.steps[journalled:], hasContent); later >= 0 {
		return journalled + later
	}
	for journalled >= 0 && !hasContent(c.steps[journalled]) {
		journalled--
	}
	return journalled
}

// endsOfTaken returns the steps up to an index whose content a commit may have taken: the last that its anchor does not
// list as uncommitted, and the one before the first that it lists. They differ if the committer's later steps cancel out.
// Either is negative if there is none.
func (c *Chain) endsOfTaken(anchor journal.Event, index int) []int {
	names := namesOf(c.steps[:index+1])
	isOpen := func(name string) bool { return slices.Contains(anchor.Open, name) }
	for index >= 0 && isOpen(names[index]) {
		index--
	}
	return []int{index, slices.IndexFunc(names, isOpen) - 1}
}

// sincePull is the window if HEAD's content came by a pull, which carried along all that was uncommitted before it.
// For a writer with a branch, that branch coming onto the disk is such a pull.
func (c *Chain) sincePull(headAt, limit int) (window, bool) {
	at := min(limit, len(c.steps)) - 1
	for at > headAt && !c.steps[at].broughtIn(c.head) {
		at--
	}
	if at <= max(headAt, 0) {
		return window{}, false
	}
	pull := c.steps[at]
	isLater := func(anchor journal.Event) bool { return anchor.Position() > pull.Position() }
	if isLater(lastAnchor(c.anchors, c.head)) {
		return window{}, false
	}
	earlier := &Chain{
		steps: c.steps[:at], anchors: slices.DeleteFunc(slices.Clone(c.anchors), isLater), head: pull.OldHead,
	}
	before := earlier.window(at)
	if !before.isRecorded(earlier.head) {
		// An anchor from before a branch left the disk would make its leaving and its return uncommitted.
		return window{steps: c.steps, anchor: at}, pull.Kind != journal.Pull
	}
	open := make([]bool, len(before.steps)+1)
	for i := range before.steps {
		open[i] = before.isOpen(i)
	}
	return window{
		steps: c.steps[at-len(before.steps):], base: before.base, anchor: len(before.steps),
		open: open, lacksSteps: before.lacksSteps, exact: true, since: before.since,
	}, true
}

func (s *Step) broughtIn(head snapshot.Version) bool {
	return s.NewHead.Exists() && s.NewHead == head
}

// isRecorded reports whether the journal says which steps are uncommitted. If not, only their lines can tell.
func (w window) isRecorded(head snapshot.Version) bool {
	isWhole := w.exact && w.anchor == w.base && w.steps[w.base].After == head
	return isWhole || w.open != nil
}

// isOpen reports whether the step at an index is known to be uncommitted.
func (w window) isOpen(index int) bool {
	isListed := index < len(w.open) && w.open[index]
	return isListed || index > w.anchor
}

// KnowsHead reports whether the history ever held HEAD's content.
func (c *Chain) KnowsHead() bool { return c.window(len(c.steps)).exact }

// DatingHead returns the same chain, knowing that its last steps are uncommitted if they were made under commits which
// had HEAD's content. That matters if the history begins with the person's edit, and so never held that content.
func (c *Chain) DatingHead(hadSameContent func(commit string) bool) *Chain {
	dated := *c
	for at := len(c.steps) - 1; at > 0; at-- {
		step := c.steps[at]
		if step.Compacted || step.From != "" || step.Head != "" && !hadSameContent(step.Head) {
			break
		} else if step.Head != "" {
			dated.sinceHead = len(c.steps) - at
		}
	}
	return &dated
}

// Sole returns the steps since HEAD if they all have one author, which needs no contents read.
func (c *Chain) Sole() ([]*Step, bool) {
	found := c.window(len(c.steps))
	if !found.exact || found.anchor != 0 || found.steps[0].After != c.head || len(found.hunks) > 0 {
		return nil, false
	}
	steps := found.steps[1:]
	for _, step := range steps {
		if len(step.appends) > 0 || step.From != "" ||
			step.Likely != steps[0].Likely || !slices.Equal(step.Writers(), steps[0].Writers()) {
			return nil, false
		}
	}
	return steps, true
}
