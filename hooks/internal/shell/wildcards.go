package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// PowerShell and cmd leave wildcards to each command, and match without regard to case.

const (
	mostEntries = 200_000 // that one script's listings look at, in all
	anyDepth    = 1 << 20
)

// A listing says which entries below a folder are wanted.
type listing struct {
	filter, include, exclude    []string // patterns of names
	onlyFiles, onlyDirs, hidden bool
	depth                       int // how many levels of folders to go into
}

func hasWildcard(word string) bool { return strings.ContainsAny(word, "*?[") }

// withoutWildcards makes a path that is a pattern of itself.
var withoutWildcards = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

var wildcard = text.Pattern(`(?s)\[[^\]]+\]|.`)

// matches reports whether a text matches a pattern.
func (f *findings) matches(pattern, subject string) bool {
	key := "wildcard " + pattern
	if f.patterns[key] == nil {
		spelled := strings.ReplaceAll(folded(pattern), `\`, "/")
		f.patterns[key] = f.compiled("(?s)^" + wildcard().ReplaceAllStringFunc(spelled, asRegexp) + "$")
	}
	return f.patterns[key] != nil && f.patterns[key].MatchString(folded(filepath.ToSlash(subject)))
}

// folded keeps a letter and its accent one character, so that ? matches it.
func folded(name string) string { return disk.Composed(disk.Fold(name)) }

func asRegexp(wildcard string) string {
	switch {
	case wildcard == "*":
		return ".*"
	case wildcard == "?":
		return "."
	case len(wildcard) > 2 && wildcard[0] == '[':
		return "[" + regexp.QuoteMeta(wildcard[1:len(wildcard)-1]) + "]"
	}
	return regexp.QuoteMeta(wildcard)
}

// passes reports whether a listing wants a file, by its name and its kind.
func (f *findings) passes(wanted listing, file string) bool {
	matchesName := func(pattern string) bool { return f.matches(pattern, filepath.Base(file)) }
	isChosen := func(patterns []string) bool { return len(patterns) == 0 || slices.ContainsFunc(patterns, matchesName) }
	if !isChosen(wanted.filter) || !isChosen(wanted.include) || slices.ContainsFunc(wanted.exclude, matchesName) {
		return false
	}
	return !wanted.onlyFiles && !wanted.onlyDirs || disk.IsDir(file) == wanted.onlyDirs
}

// glob returns the files that a path with wildcards matches. One that matches none stays a name.
func (f *findings) glob(dir, word string, hidden bool) []string {
	whole := windowsPath(dir, word)
	if !Known(whole) || !hasWildcard(word) {
		return []string{whole}
	}
	var found []string
	for _, parent := range f.parents(dir, word, hidden) {
		found = append(found, f.walk(parent, listing{filter: []string{lastPart(word)}, hidden: hidden})...)
	}
	if len(found) == 0 && !strings.ContainsAny(word, "*?") {
		return []string{whole}
	}
	return found
}

func lastPart(word string) string {
	word = strings.TrimRight(word, `/\`)
	return word[strings.LastIndexAny(word, `/\`)+1:]
}

// parents returns the folders that a path matches without its last part.
func (f *findings) parents(dir, word string, hidden bool) []string {
	parent := strings.TrimSuffix(strings.TrimRight(word, `/\`), lastPart(word))
	return f.glob(dir, cmp.Or(parent, "."), hidden)
}

// list returns what a listing of a path has. A last part that is no folder is looked for at every level that is wanted.
func (f *findings) list(dir, word string, wanted listing) (found []string) {
	if !Known(windowsPath(dir, word) + strings.Join(slices.Concat(wanted.filter, wanted.include, wanted.exclude), "")) {
		return []string{Unknown}
	}
	roots := f.glob(dir, word, wanted.hidden)
	if leaf := lastPart(word); strings.ContainsAny(leaf, "*?") || len(roots) == 1 && !disk.IsDir(roots[0]) {
		if wanted.depth == 0 || !hasWildcard(leaf) && leaf != word {
			return slices.DeleteFunc(roots, func(file string) bool { return Known(file) && !f.passes(wanted, file) })
		}
		for _, parent := range f.parents(dir, word, wanted.hidden) {
			found = append(found, f.walk(parent, wanted)...)
		}
		return slices.DeleteFunc(found, func(file string) bool { return Known(file) && !f.matches(leaf, filepath.Base(file)) })
	}
	for _, root := range roots {
		found = append(found, f.walk(root, wanted)...)
	}
	return found
}

// walk returns the wanted entries below a folder. Past mostEntries, the rest are one Unknown.
func (f *findings) walk(dir string, wanted listing) (found []string) {
	entries, _ := os.ReadDir(dir) // nor will the command list anything
	for _, entry := range entries {
		if f.walked++; f.walked > mostEntries {
			return append(found, Unknown)
		}
		// git gives its folder the attribute that hides a file on Windows.
		isHidden := entry.Name() == ".git" || runtime.GOOS != "windows" && entry.Name()[0] == '.'
		if isHidden && !wanted.hidden {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		if f.passes(wanted, file) {
			found = append(found, file)
		}
		if below := wanted; entry.IsDir() && below.depth > 0 {
			below.depth--
			found = append(found, f.walk(file, below)...)
		}
	}
	return found
}
