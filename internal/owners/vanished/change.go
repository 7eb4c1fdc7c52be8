package vanished

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A change is the work that makes version of base: lines, a mode, or the whole of a file that has no lines.
type change struct {
	base, version snapshot.File

	old, next []string // their lines without line ends, which a checkout may have converted
	hunks     []lines.Hunk
}

func newChange(base, version snapshot.File) change {
	c := change{base: base, version: version}
	if c.hasLines() {
		c.old, c.next = bareLines(base), bareLines(version)
		c.hunks = lines.Diff(c.old, c.next)
	}
	return c
}

func isRegular(file snapshot.File) bool { return file.Exists() && file.Mode != git.ModeSymlink }

func isText(file snapshot.File) bool {
	return isRegular(file) && !file.Oversized() && !lines.IsBinary(file.Content)
}

func sameContent(a, b snapshot.File) bool { return a.ID == b.ID && isRegular(a) == isRegular(b) }

func bareLines(file snapshot.File) []string {
	all := lines.Split(file.Content)
	for i, line := range all {
		all[i] = strings.TrimRight(line, "\r\n")
	}
	return all
}

func (c change) hasLines() bool { return isText(c.version) && (isText(c.base) || !c.base.Exists()) }

func (c change) changesMode() bool {
	return isRegular(c.base) && isRegular(c.version) && c.base.Mode != c.version.Mode
}

func (c change) changesContent() bool {
	if c.hasLines() && c.base.Exists() {
		return len(c.hunks) > 0
	}
	return !sameContent(c.base, c.version)
}

func (c change) isEmpty() bool { return !c.changesContent() && !c.changesMode() }

// size counts the lines that the change adds and removes. A change without lines counts as one.
func (c change) size() (count int) {
	for _, h := range c.hunks {
		count += h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
	}
	if c.isEmpty() {
		return 0
	}
	return max(count, 1)
}

// A leniency says what else counts as holding a change's lines.
type leniency int

// The leniencies. The last two are guesses. They choose how a loss is shown, and never whether it is.
const (
	// exact asks for the same lines in the same place, however they are spaced, wrapped or quoted.
	// Lines that a block shares with another one in its place do not count.
	exact leniency = iota
	// lineByLine is exact, but those lines count.
	lineByLine
	// reworded is exact, but also accepts the lines in another place, or most of their words in the same place.
	reworded
	// rewritten also accepts any other text in place of the lines that the change replaced.
	rewritten
)

// without returns the part of the change that another content of the file does not hold.
func (c change) without(holder snapshot.File, lenient leniency) change {
	if c.isEmpty() || sameContent(holder, c.base) && holder.Mode == c.base.Mode {
		return c
	}
	base := c.base
	switch {
	case sameContent(holder, c.version), !c.hasLines() && lenient == rewritten && !sameContent(holder, c.base):
		base = c.version
	case c.hasLines() && isText(holder):
		base = c.withHeldLines(holder, lenient)
	}
	if c.changesMode() {
		if base.Mode = c.base.Mode; holder.Mode == c.version.Mode {
			base.Mode = c.version.Mode
		}
	}
	if base.Version == c.base.Version {
		return c
	}
	return newChange(base, c.version)
}

// withHeldLines returns the change's base with the lines that a text holds.
func (c change) withHeldLines(holder snapshot.File, lenient leniency) snapshot.File {
	compared := newComparison(c, bareLines(holder))
	var kept []string
	at := 0
	for _, h := range c.hunks {
		kept = append(append(kept, c.old[at:h.OldStart]...), compared.withHeld(h, lenient)...)
		at = h.OldEnd
	}
	kept = append(kept, c.old[at:]...)
	switch {
	case slices.Equal(kept, c.next):
		return c.version
	case slices.Equal(kept, c.old):
		return c.base
	}
	content := lines.WithEnding([]byte(strings.Join(append(kept, ""), "\n")), lines.Ending(c.version.Content))
	return snapshot.NewFile(content, c.version.Mode)
}
