package relock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
)

// history is the contents that a lock file is made again from.
type history struct {
	committed, onDisk snapshot.File
	own               []edit // the caller's uncommitted edits, in order
}

type edit struct{ before, after []byte }

func (l *Lock) history(ctx context.Context) (h history, err error) {
	if h.committed, err = l.File.Committed(ctx); err != nil {
		return h, err
	}
	h.onDisk = l.File.Current()
	for _, event := range l.File.Events {
		uncommitted := slices.ContainsFunc(l.File.Steps, func(step *weave.Step) bool { return step.SameChange(event) })
		if !uncommitted || !event.HasContent() || !l.isOwn(event) {
			continue
		}
		before, beforeErr := l.w.Store.Get(event.Before)
		after, afterErr := l.w.Store.Get(event.After)
		if beforeErr == nil && afterErr == nil { // a lost snapshot only takes a starting point away
			h.own = append(h.own, edit{before.Content, after.Content})
		}
	}
	return h, nil
}

// A goal says which versions a lock file may and should hold after it has been made again.
type goal struct {
	seen   packagers.Pins // any other version would be new, and nobody has tested with it
	wanted packagers.Pins // those of HEAD, with the caller's changes to them
	onDisk packagers.Pins
}

func (h history) goal(recipe *packagers.Recipe) goal {
	pins := func(lock []byte) packagers.Pins {
		if found, err := recipe.Pins(lock); err == nil {
			return found
		}
		return packagers.Pins{} // a missing or torn lock file fixes nothing
	}
	g := goal{seen: pins(h.onDisk.Content), onDisk: pins(h.onDisk.Content), wanted: pins(h.committed.Content)}
	maps.Copy(g.seen, g.wanted)
	for _, own := range h.own {
		before, after := pins(own.before), pins(own.after)
		for _, pin := range lacking(after, before) {
			delete(g.wanted, pin)
		}
		for _, pin := range lacking(before, after) {
			g.wanted[pin], g.seen[pin] = true, true
		}
	}
	return g
}

// lacking lists the pins of all that have lacks.
func lacking(have, all packagers.Pins) []string {
	return lists.Filter(slices.Sorted(maps.Keys(all)), func(pin string) bool { return !have[pin] })
}

// HoldsOthersVersions reports whether a neighbour has changed the versions in the lock file, as an update does without
// touching a manifest. It reports false for a lock file that cannot be made again.
func (l *Lock) HoldsOthersVersions(ctx context.Context) (bool, error) {
	recipe := l.packager.Recipe
	byOthers := slices.ContainsFunc(l.File.Credit().Writers, func(name string) bool { return name != l.w.Writer })
	if recipe == nil || recipe.Pins == nil || !byOthers {
		return false, nil
	}
	h, err := l.history(ctx)
	g := h.goal(recipe)
	return !maps.Equal(g.wanted, g.onDisk), err
}

// Remake has the package manager make the lock file for the commit's manifests. It changes nothing in the checkout.
// An error says why the file could not be made, in words that can follow a colon.
func (l *Lock) Remake(ctx context.Context) (snapshot.File, error) {
	if l.packager.Recipe == nil {
		return snapshot.File{}, errors.New("cotenant cannot run its package manager")
	}
	h, err := l.history(ctx)
	if err != nil {
		return snapshot.File{}, err
	}
	tree, err := l.newTree(ctx)
	if err != nil {
		return snapshot.File{}, err
	}
	defer tree.remove()
	remake := l.remakePins
	if l.packager.Recipe.Pins == nil {
		remake = l.remakeChecksums
	}
	content, err := remake(ctx, tree, h)
	// Some managers write LF whatever they read, which would change every line.
	if crlf := []byte("\r\n"); bytes.Contains(h.committed.Content, crlf) && !bytes.Contains(content, crlf) {
		content = bytes.ReplaceAll(content, []byte("\n"), crlf)
	}
	if len(content) == 0 && !h.committed.Exists() {
		return snapshot.File{}, err
	}
	return snapshot.NewFile(content, h.onDisk.Mode), err
}

func (l *Lock) remakeChecksums(ctx context.Context, tree *tree, h history) ([]byte, error) {
	known := [][]byte{h.committed.Content, h.onDisk.Content}
	for _, own := range h.own {
		known = append(known, own.after)
	}
	recipe := l.packager.Recipe
	graph, _, err := tree.run(ctx, recipe.Command, bytes.Join(known, []byte("\n")))
	if err != nil {
		return nil, err
	}
	sums := packagers.Checksums(graph, known...)
	_, _, err = tree.run(ctx, recipe.Check, sums)
	return sums, err
}

// remakePins starts the manager from the lock file on disk. That one has lost any version that a neighbour replaced or
// removed, and the manager would choose those afresh. So it next tries HEAD's with the caller's edits, and then HEAD's.
func (l *Lock) remakePins(ctx context.Context, tree *tree, h history) ([]byte, error) {
	recipe := l.packager.Recipe
	g := h.goal(recipe)
	var acceptable []byte
	var problems []error
	starts := [][]byte{h.onDisk.Content, l.withOwnEdits(ctx, h), h.committed.Content}
	for _, start := range slices.CompactFunc(starts, bytes.Equal) {
		if len(start) == 0 {
			continue
		}
		_, made, err := tree.run(ctx, recipe.Command, start)
		if errors.Is(err, proc.ErrInterrupted) {
			return nil, err
		}
		var pins packagers.Pins
		if err == nil {
			pins, err = recipe.Pins(made)
		}
		switch unseen := lacking(g.seen, pins); {
		case err != nil:
			problems = append(problems, err)
		case len(unseen) > 0:
			chosen := text.Some(unseen, 3)
			problems = append(problems, fmt.Errorf("%s chose a new version, %s", recipe.Command[0], chosen))
		case len(lacking(pins, g.wanted)) == 0:
			return made, nil
		case acceptable == nil:
			acceptable = made
		}
	}
	if acceptable != nil { // the commit's manifests rule a wanted version out
		return acceptable, nil
	}
	return nil, append(problems, errors.New("it is empty"))[0]
}

// withOwnEdits returns HEAD's lock file with the caller's edits merged in, or nil if they do not merge.
func (l *Lock) withOwnEdits(ctx context.Context, h history) []byte {
	content := h.committed.Content
	for _, own := range h.own {
		sides := merge.Sides{Base: own.before, Theirs: content, Ours: own.after, Adjacent: true}
		merged, clean, err := l.w.Merges().File(ctx, l.File.Path, sides)
		if err != nil || !clean {
			return nil
		}
		content = merged
	}
	return content
}
