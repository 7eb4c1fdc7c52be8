package lines

import (
	"path/filepath"
	"slices"
	"strings"
)

// What holds across languages: brackets pair up, and a block's lines are indented.

// A Nest is what some lines leave unpaired. It is zero for lines whose brackets are whole.
type Nest struct{ Closes, Opens int }

// Then is the Nest of these lines followed by others.
func (n Nest) Then(next Nest) Nest {
	paired := min(n.Opens, next.Closes)
	return Nest{n.Closes + next.Closes - paired, n.Opens + next.Opens - paired}
}

// Nesting counts the brackets of some lines. It skips line comments, and strings that end on their line.
func Nesting(texts []string) (nest Nest) {
	for _, text := range texts {
		for i := 0; i < len(text); i++ {
			switch c := text[i]; c {
			case '(', '[', '{':
				nest.Opens++
			case ')', ']', '}':
				nest = nest.Then(Nest{Closes: 1})
			case '"', '\'', '`':
				i = endOfString(text, i)
			case '/', '#':
				if startsComment(text, i) {
					i = len(text)
				}
			}
		}
	}
	return nest
}

func endOfString(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		if text[i] == text[start] {
			return i
		} else if text[i] == '\\' && text[start] != '`' {
			i++
		}
	}
	return start
}

func startsComment(text string, at int) bool {
	afterBlank := at == 0 || text[at-1] == ' ' || text[at-1] == '\t'
	if !afterBlank {
		return false
	}
	return strings.HasPrefix(text[at:], "//") || strings.HasPrefix(text[at:], "# ")
}

// IsBlank reports whether a line is only white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// IsComment reports whether a line is a comment in any of the usual ways.
func IsComment(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc([]string{"//", "#", "/*", "*/", "<!--"}, func(mark string) bool {
		return strings.HasPrefix(text, mark)
	})
}

// Indent is the white space that begins a line.
func Indent(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }

// Parents gives each line the index of the one that opens the block which it is in, or -1. A comment opens none.
func Parents(texts []string) []int {
	type opener struct {
		at, indent int
		// flat is set if the opener ends in a bracket and no later line is indented. Only a bracket ends such a block.
		flat bool
		// key is set if the opener ends in a colon, so that a list may follow without being indented.
		key bool
	}
	var open []opener
	parents := make([]int, len(texts))
	for i, text := range texts {
		bare, indent := strings.TrimSpace(text), len(Indent(text))
		counts := bare != "" && !IsComment(text)
		closes, depth := counts && strings.ContainsAny(bare[:1], ")]}"), len(open)
		ends := func(block opener) bool {
			if block.indent != indent {
				return block.indent > indent
			}
			listed := block.key && strings.HasPrefix(bare, "- ")
			awaitsBracket := block.flat && !closes
			return !listed && !awaitsBracket
		}
		for depth > 0 && bare != "" && ends(open[depth-1]) {
			depth--
			closes = closes && !open[depth].flat // it closes one
		}
		if parents[i] = -1; depth > 0 {
			parents[i] = open[depth-1].at
		}
		if !counts {
			continue
		}
		if open = open[:depth]; depth > 0 && open[depth-1].indent < indent {
			open[depth-1].flat = false
		}
		open = append(open, opener{
			i, indent, strings.HasSuffix(bare, "{") && Nesting([]string{text}).Opens > 0,
			strings.HasSuffix(bare, ":") && bare[0] != '-',
		})
	}
	return parents
}

// IndentMatters reports whether a file is of a language in which indentation has a meaning.
func IndentMatters(path string) bool {
	extensions := []string{".py", ".pyi", ".yaml", ".yml", ".hs", ".nim", ".coffee", ".sass", ".pug", ".gd", ".fs"}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
