package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// unformatted leaves out white space and the kind of quotes.
func unformatted(text string) string {
	bare := strings.Join(strings.Fields(text), "")
	if strings.ContainsAny(bare, "$`") { // the kind of quotes decides what these mean
		return bare
	}
	return strings.ReplaceAll(bare, "'", `"`)
}

// A reading is what of a line is left without what formatters change.
type reading func(text string) string

// unpunctuated also leaves out the commas and semicolons that formatters add.
func unpunctuated(text string) string { return dropAll(unformatted(text), ",;") }

// unparenthesised leaves out parentheses too, though not those of a call without arguments.
func unparenthesised(text string) string {
	return dropAll(strings.ReplaceAll(unpunctuated(text), "()", "\x00"), "()")
}

func dropAll(text, characters string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(characters, r) {
			return -1
		}
		return r
	}, text)
}

// readingFor ignores parentheses only where a formatter may have run.
// Parentheses that were typed by hand change what a line means.
func readingFor(step *Step, hunks []lines.Hunk, next []string) reading {
	if step.Kind == journal.Edit {
		return unpunctuated
	}
	oneLine := len(hunks) == 1 && hunks[0].OldEnd-hunks[0].OldStart == 1 && hunks[0].NewEnd-hunks[0].NewStart == 1
	if oneLine && !strings.Contains(next[hunks[0].NewStart], "=>") {
		return unpunctuated
	}
	return unparenthesised
}

func (read reading) all(texts []string) []string {
	keys := make([]string, len(texts))
	for i, text := range texts {
		keys[i] = read(text)
	}
	return keys
}

// regroup pairs the smallest groups of lines that read the same. It is nil unless the two lists do as a whole.
func (read reading) regroup(old, next []string) []lines.Hunk {
	oldKeys, newKeys := read.all(old), read.all(next)
	if strings.Join(oldKeys, "") != strings.Join(newKeys, "") {
		return nil
	}
	var groups []lines.Hunk
	for i, j := 0, 0; i < len(old) || j < len(next); {
		group := lines.Hunk{OldStart: i, OldEnd: i, NewStart: j, NewEnd: j}
		oldBlank, newBlank := i < len(old) && lines.IsBlank(old[i]), j < len(next) && lines.IsBlank(next[j])
		takesOld, takesNew := !newBlank && i < len(old), !oldBlank && j < len(next)
		if oldBlank || takesOld {
			group.OldEnd++
		}
		if newBlank || takesNew {
			group.NewEnd++
		}
		if !oldBlank && !newBlank {
			group = widen(group, old, next, oldKeys, newKeys)
		}
		groups, i, j = append(groups, group), group.OldEnd, group.NewEnd
	}
	return groups
}

// widen extends a group until both of its sides have as much text, and have closed as many brackets as they can.
func widen(group lines.Hunk, old, next, oldKeys, newKeys []string) lines.Hunk {
	ahead := totalLength(oldKeys[group.OldStart:group.OldEnd]) - totalLength(newKeys[group.NewStart:group.NewEnd])
	open := func(texts []string) int { nest := lines.Nesting(texts); return nest.Opens - nest.Closes }
	deeper := open(old[group.OldStart:group.OldEnd]) - open(next[group.NewStart:group.NewEnd])
	onlyPunctuation := func(texts, keys []string, at int) bool {
		return at < len(keys) && keys[at] == "" && !lines.IsBlank(texts[at])
	}
	for {
		oldHasCloser := ahead == 0 && deeper > 0 && onlyPunctuation(old, oldKeys, group.OldEnd)
		newHasCloser := ahead == 0 && deeper < 0 && onlyPunctuation(next, newKeys, group.NewEnd)
		switch {
		case ahead < 0 || oldHasCloser:
			ahead, deeper = ahead+len(oldKeys[group.OldEnd]), deeper+open(old[group.OldEnd:group.OldEnd+1])
			group.OldEnd++
		case ahead > 0 || newHasCloser:
			ahead, deeper = ahead-len(newKeys[group.NewEnd]), deeper-open(next[group.NewEnd:group.NewEnd+1])
			group.NewEnd++
		default:
			return group
		}
	}
}

func totalLength(texts []string) int { return len(strings.Join(texts, "")) }

// reformatting returns better hunks if a change did nothing but reformat, or else nil.
// A diff may cut through a wrapped line.
func (read reading) reformatting(hunks []lines.Hunk, old, next []string) []lines.Hunk {
	surplus := 0
	for _, h := range hunks {
		surplus += totalLength(read.all(old[h.OldStart:h.OldEnd])) - totalLength(read.all(next[h.NewStart:h.NewEnd]))
	}
	if surplus != 0 || len(hunks) == 0 {
		return nil
	}
	first, last := hunks[0], hunks[len(hunks)-1]
	if !slices.ContainsFunc(hunks, func(h lines.Hunk) bool { return h.OldEnd-h.OldStart != h.NewEnd-h.NewStart }) {
		if slices.ContainsFunc(hunks, func(h lines.Hunk) bool {
			return read.regroup(old[h.OldStart:h.OldEnd], next[h.NewStart:h.NewEnd]) == nil
		}) {
			return nil
		}
		return hunks
	}
	var better []lines.Hunk
	for _, g := range read.regroup(old[first.OldStart:last.OldEnd], next[first.NewStart:last.NewEnd]) {
		g = lines.Hunk{
			OldStart: g.OldStart + first.OldStart, OldEnd: g.OldEnd + first.OldStart,
			NewStart: g.NewStart + first.NewStart, NewEnd: g.NewEnd + first.NewStart,
		}
		switch end := len(better) - 1; {
		case slices.Equal(old[g.OldStart:g.OldEnd], next[g.NewStart:g.NewEnd]):
		case end >= 0 && better[end].OldEnd == g.OldStart:
			better[end].OldEnd, better[end].NewEnd = g.OldEnd, g.NewEnd
		default:
			better = append(better, g)
		}
	}
	return better
}

// A linker records which lines of one step replace which.
type linker struct {
	read reading
	// indentIsFree says that the step only reformatted, in a language to which indentation means nothing.
	indentIsFree bool
	// deliberate says that the step's new spacing has a meaning.
	deliberate bool
}

func (k linker) join(old, next []*line, cosmetic bool) {
	cosmetic = cosmetic && !k.deliberate && haveSameStrings(old, next) && haveSameWords(joined(old), joined(next))
	for _, l := range old {
		l.linked().replacedBy, l.toggles[len(l.toggles)-1].restyled = next, cosmetic && len(next) > 0
	}
	for _, l := range next {
		l.linked().replaced, l.cosmetic = old, cosmetic && len(old) > 0
		l.shifted = l.cosmetic && !k.indentIsFree && lines.Indent(old[0].text) != lines.Indent(next[0].text)
	}
}

func (k linker) link(removed, added []*line) {
	if len(removed) == 0 || len(added) == 0 || k.linkReformatted(removed, added) {
		return
	}
	// A comma counts here, as one that is added for a new line must go with it.
	oldBare, newBare := textsOf(removed, unformatted), textsOf(added, unformatted)
	for _, h := range eachCommon(oldBare, newBare, func(i, j int) { k.join(removed[i:i+1], added[j:j+1], true) }) {
		switch old, next := removed[h.OldStart:h.OldEnd], added[h.NewStart:h.NewEnd]; {
		case k.linkReformatted(old, next):
		case len(old) != len(next):
			k.join(old, next, false)
		default:
			for i := range old {
				k.join(old[i:i+1], next[i:i+1], false)
			}
		}
	}
}

func (k linker) linkReformatted(old, next []*line) bool {
	same := func(text string) string { return text }
	groups := k.read.regroup(textsOf(old, same), textsOf(next, same))
	for _, g := range groups {
		k.join(old[g.OldStart:g.OldEnd], next[g.NewStart:g.NewEnd], true)
	}
	return groups != nil
}
