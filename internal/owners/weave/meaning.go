package weave

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/text"
)

// This file tells the changes of spacing and punctuation that no formatter makes, as they alter what code does.

// An apostrophe in a word, or one that marks a lifetime, begins no string.
var stringLiteral = text.Pattern(`"((?:\\.|[^"\\])*)"|(?:^|[^\w<&]|\b[fFrRbBuU]{1,2})'((?:\\.|[^'\\])*)'`)

// spacing is a run of white space, or the code that a string has between braces.
var spacing = text.Pattern(`\s+|\{[^{}]*\}`)

// stringsIn lists what some lines have in quotes.
// Any run of white space counts as one space, as prose may be wrapped anew.
func stringsIn(group []*line) (found []string) {
	joined := strings.Join(textsOf(group, strings.TrimSpace), " ")
	if !strings.ContainsAny(joined, `"'`) {
		return nil
	}
	for _, match := range stringLiteral().FindAllStringSubmatch(joined, -1) {
		found = append(found, strings.ReplaceAll(spacing().ReplaceAllString(match[1]+match[2], " "), "'", `"`))
	}
	return found
}

func haveSameStrings(old, next []*line) bool {
	sameLine := len(old) == 1 && len(next) == 1 && strings.TrimSpace(old[0].text) == strings.TrimSpace(next[0].text)
	return sameLine || slices.Equal(stringsIn(old), stringsIn(next))
}

// haveSameWords reports whether two texts have the same words in the same order. No formatter joins or parts words.
func haveSameWords(a, b []byte) bool {
	for len(a)+len(b) > 0 {
		var one, other []byte
		one, a = cutWord(a)
		other, b = cutWord(b)
		if !bytes.Equal(one, other) {
			return false
		}
	}
	return true
}

// cutWord returns a text's first word and what follows it. In scripts without spaces, each character counts as a word.
func cutWord(text []byte) (word, rest []byte) {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	isUnspaced := func(r rune) bool {
		return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	text = bytes.TrimLeftFunc(text, func(r rune) bool { return !inWord(r) })
	end := bytes.IndexFunc(text, func(r rune) bool { return !inWord(r) || isUnspaced(r) })
	if end == 0 {
		_, end = utf8.DecodeRune(text)
	} else if end < 0 {
		end = len(text)
	}
	return text[:end], text[end:]
}

func joined(group []*line) (text []byte) {
	for _, l := range group {
		text = append(text, l.text...)
	}
	return text
}

// changesBlocks reports whether a change of nothing but indentation takes a line into a block that a colon opens, or
// out of one.
func changesBlocks(hunks []lines.Hunk, old, next []string) bool {
	if bare := reading(strings.TrimSpace); !slices.Equal(bare.all(old), bare.all(next)) {
		return false
	}
	before, after := lines.Parents(old), lines.Parents(next)
	opensBlock := func(at int) bool { return at >= 0 && strings.HasSuffix(strings.TrimSpace(old[at]), ":") }
	return slices.ContainsFunc(hunks, func(h lines.Hunk) bool {
		at := h.OldStart
		if at >= len(old) || before[at] == after[at] {
			return false
		}
		changesBlock := opensBlock(before[at]) || opensBlock(after[at])
		return changesBlock && !lines.IsBlank(old[at]) && !lines.IsComment(old[at]) &&
			lines.Nesting(old[:at]).Opens == 0
	})
}

// OnlyFormats reports whether a command that turned one content into another did nothing but what formatters do.
func OnlyFormats(path string, before, after snapshot.File) bool {
	if isOpaque(before) || isOpaque(after) || !haveSameWords(before.Content, after.Content) {
		return false
	}
	events := []journal.Event{{Kind: journal.Shell, Before: before.Version, After: after.Version}}
	woven := NewChain(events, before.Version, after.Version).Weave(Contents{Head: before, Current: after, Path: path})
	return !slices.ContainsFunc(woven.Changes(), func(change Change) bool { return !change.onlyFormats() })
}

// IsRewrittenBy reports whether some steps have uncommitted changes that are more than formatting.
func (w *Weave) IsRewrittenBy(picks func(*Step) bool) bool {
	// What was there before the history began has no earlier lines to be compared with, other than HEAD's.
	beganFormatted := sync.OnceValue(func() bool {
		first, err := w.load(w.window.steps[0].After)
		return err == nil && OnlyFormats(w.path, snapshot.File{Version: w.headVersion, Content: w.headContent}, first)
	})
	rewrites := func(step *Step) bool { return picks(step) && (step.index > 0 || !beganFormatted()) }
	return slices.ContainsFunc(w.Changes(), func(change Change) bool {
		return !change.onlyFormats() && slices.ContainsFunc(change.Authors, rewrites)
	})
}

func (c Change) onlyFormats() bool { return c.cosmetic || c.aspect == finalNewline }
