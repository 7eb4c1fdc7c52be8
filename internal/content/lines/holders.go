package lines

import (
	"path/filepath"
	"slices"
	"strings"
)

// Holders gives each line the index of the one without which it would mean something else, or -1. That is the line
// which opens its block or its section, the "if" of an "else", or what a decorator stands above.
// path tells the language.
func Holders(path string, texts []string) []int {
	extension := strings.ToLower(filepath.Ext(path))
	parents := Parents(texts)
	holders, section := slices.Clone(parents), -1
	for i, text := range texts {
		switch bare := strings.TrimSpace(text); {
		case opensSection(extension, text):
			section = i
		case decorates(extension, bare):
			holders[i] = sibling(texts, parents, i, 1, func(other string) bool { return !decorates(extension, other) })
		case IndentMatters(path) && continuesStatement(bare):
			holders[i] = sibling(texts, parents, i, -1, func(string) bool { return true })
		case parents[i] < 0:
			holders[i] = section
		}
	}
	return holders
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

func opensSection(extension, text string) bool {
	switch extension {
	case ".toml", ".ini", ".cfg", ".conf", ".editorconfig", ".gitmodules", ".service":
		return strings.HasPrefix(text, "[")
	case ".md", ".markdown":
		return strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " ")
	}
	return false
}

func decorates(extension, bare string) bool {
	switch extension {
	case ".py", ".pyi", ".java", ".kt", ".scala", ".swift", ".dart", ".js", ".jsx", ".ts", ".tsx":
		// A line that ends in ; or } holds the decorator's target too.
		return strings.HasPrefix(bare, "@") && !strings.ContainsAny(bare[len(bare)-1:], ";}")
	case ".rs", ".php":
		return strings.HasPrefix(bare, "#[") && strings.HasSuffix(bare, "]")
	case ".cs":
		return strings.HasPrefix(bare, "[") && strings.HasSuffix(bare, "]")
	}
	return false
}

// sibling finds the nearest wanted line of the same block, going up or down.
// Failing that it returns the line that opens the block.
func sibling(texts []string, parents []int, from, step int, wanted func(bare string) bool) int {
	for at := from + step; at > parents[from] && at < len(texts); at += step {
		switch bare := strings.TrimSpace(texts[at]); {
		case bare == "" || IsComment(bare) || strings.ContainsAny(bare[:1], ")]}"):
		case parents[at] < parents[from]:
			return parents[from]
		case parents[at] == parents[from] && wanted(bare):
			return at
		}
	}
	return parents[from]
}

// continuesStatement reports whether a line is a later clause of a statement, as else is of an if.
func continuesStatement(bare string) bool {
	return slices.Contains([]string{"else", "elif", "except", "finally"}, strings.TrimSuffix(firstWord(bare), ":"))
}

// StaysInBlock reports whether a move only changes the order within one block or section.
// holders are those of old, and next is the text after the move.
func (m Move) StaysInBlock(old, next []string, holders []int) bool {
	first := slices.IndexFunc(old[m.Start:m.End], IsTelling)
	if first < 0 || !slices.Contains(next, old[m.Start+first]) { // it was indented anew
		return false
	}
	holder := holders[m.Start+first]
	if holder >= m.Start { // a decorator's is below it
		holder = holders[holder]
	}
	from, to := min(m.End, m.To), max(m.Start, m.To)
	for at := from; at < to; at++ {
		if at <= holder || holders[at] < holder && !IsBlank(old[at]) {
			return false
		}
	}
	return Nesting(old[from:to]) == Nest{}
}
