package weave

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// The tally proves that a result has the right lines, and landmarks prove the order of its blocks. What is left to go
// wrong is a repeated line, such as BEGIN, that has strayed from one block to another.

// A filler is the repeated lines between two landmarks. An empty landmark is an end of the file.
type filler struct {
	above, below string
	sum          uint64 // of the lines that are not blank, and of any end of the file
}

var fillerSeed = maphash.MakeSeed()

func fillersOf(texts []string, repeated map[string]bool) iter.Seq[filler] {
	return func(yield func(filler) bool) {
		var hash maphash.Hash
		hash.SetSeed(fillerSeed)
		add := func(text string) { _, _ = hash.WriteString(text) } // a hash never fails
		const edge = "\x00"
		add(edge)
		above := ""
		for _, text := range texts {
			switch {
			case lines.IsBlank(text):
			case repeated[text] || !lines.IsTelling(text):
				add(text)
			case !yield(filler{above, text, hash.Sum64()}):
				return
			default:
				hash.Reset()
				above = text
			}
		}
		add(edge)
		yield(filler{above, "", hash.Sum64()})
	}
}

func repeatedIn(contents ...[]string) map[string]bool {
	repeated := map[string]bool{}
	for _, texts := range contents {
		seen := make(map[string]bool, len(texts))
		for _, text := range texts {
			if seen[text] {
				repeated[text] = true
			}
			seen[text] = true
		}
	}
	return repeated
}

// A fillerDoubt is a filler of a result, with those that its two landmarks have had on that side in stored contents.
type fillerDoubt struct {
	filler
	after, before map[uint64]bool
}

func (d *fillerDoubt) isKnown() bool { return d.after[d.sum] || d.before[d.sum] }

// isFixed reports whether one landmark has never had any filler but one, which suits the other too.
func (d *fillerDoubt) isFixed() bool {
	suitsBoth := slices.ContainsFunc(slices.Collect(maps.Keys(d.after)), func(sum uint64) bool { return d.before[sum] })
	return suitsBoth && min(len(d.after), len(d.before)) == 1
}

// hasNewFiller reports whether a result changes the repeated lines beside a landmark, as no stored step did.
func (w *Weave) hasNewFiller(result, disk []string) bool {
	if len(w.deletions) == 0 { // a block that was only inserted is checked as a whole
		return false
	}
	head := w.storedTexts(w.headVersion)
	repeated := repeatedIn(result, head, disk)
	open := map[filler]bool{}
	for found := range fillersOf(result, repeated) {
		open[found] = true
	}
	for _, texts := range [][]string{head, disk} {
		for found := range fillersOf(texts, repeated) {
			delete(open, found)
		}
	}
	if len(open) == 0 {
		return false
	}
	byAbove, byBelow := map[string]*fillerDoubt{}, map[string]*fillerDoubt{}
	for found := range open {
		doubt := &fillerDoubt{found, map[uint64]bool{}, map[uint64]bool{}}
		byAbove[found.above], byBelow[found.below] = doubt, doubt
	}
	learn := func(texts []string) {
		for found := range fillersOf(texts, repeated) {
			if doubt := byAbove[found.above]; doubt != nil {
				doubt.after[found.sum] = true
			}
			if doubt := byBelow[found.below]; doubt != nil {
				doubt.before[found.sum] = true
			}
		}
	}
	learn(head)
	for _, step := range w.window.steps {
		learn(w.storedTexts(step.After))
	}
	isStray := func(doubt *fillerDoubt) bool { return !doubt.isKnown() && doubt.isFixed() }
	return slices.ContainsFunc(slices.Collect(maps.Values(byAbove)), isStray)
}

// splicesAtRepeatedLine reports whether a content has two lines in a row as no stored content has, where one of them is
// a repeated line, or a repeated line has followed the first before. Blank lines do not count.
func (w *Weave) splicesAtRepeatedLine(file snapshot.File) bool {
	solid := func(texts []string) []string { return slices.DeleteFunc(texts, lines.IsBlank) }
	result, head := solid(w.textsOf(file)), solid(w.storedTexts(w.headVersion))
	disk, _ := w.living()
	repeated, unseen := repeatedIn(result, head, disk), seamsOf(result)
	isRepeated := func(text string) bool { return repeated[text] && lines.IsTelling(text) }
	aboveRepeated := map[string]bool{}
	see := func(texts []string) {
		unseen.remove(texts)
		for at := 1; at < len(texts); at++ {
			if isRepeated(texts[at]) && lines.IsTelling(texts[at-1]) {
				aboveRepeated[texts[at-1]] = true
			}
		}
	}
	see(head)
	for _, step := range slices.Backward(w.window.steps) {
		if len(unseen) > 0 {
			see(solid(w.storedTexts(step.After)))
		}
	}
	for pair := range unseen {
		if isRepeated(pair[0]) || isRepeated(pair[1]) || aboveRepeated[pair[0]] {
			return true
		}
	}
	return false
}
