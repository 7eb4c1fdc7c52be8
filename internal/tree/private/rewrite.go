package private

import (
	"bytes"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A rewriter turns paths in the shared tree, wherever they stand in a text, into their private counterparts.
type rewriter struct {
	private string
	// roots are the shared tree's root, and then other paths that lead there through a link.
	roots     []string
	spellings []spelling
	// unchanged lists the files and directories, from the root, whose paths go on leading to the shared tree.
	unchanged []string
}

// A spelling is the two roots as one sort of text writes them.
type spelling struct{ shared, private string }

func newRewriter(shared, private string) *rewriter {
	r := &rewriter{private: private}
	r.addRoot(shared)
	return r
}

func (r *rewriter) addRoot(root string) {
	if slices.Contains(r.roots, root) {
		return
	}
	r.roots = append(r.roots, root)
	for _, spell := range []func(string) string{
		filepath.Clean,
		filepath.ToSlash,
		func(name string) string { return strings.ReplaceAll(name, `\`, `\\`) },
		func(name string) string { return (&url.URL{Path: filepath.ToSlash(name)}).EscapedPath() },
	} {
		if !slices.ContainsFunc(r.spellings, func(known spelling) bool { return known.shared == spell(root) }) {
			r.spellings = append(r.spellings, spelling{spell(root), spell(r.private)})
		}
	}
}

var absolutePath = text.Pattern(`(?:^|[\s"'=:;,(])(/[^/\s"'=:;,()][^\s"'=:;,()]*)`)

// learn finds the paths in a text that reach the shared tree through a link, as when /tmp leads to /private/tmp.
func (r *rewriter) learn(text string) {
	const mostPaths = 200
	names := []string{text}
	for _, match := range absolutePath().FindAllStringSubmatch(text, mostPaths) {
		names = append(names, match[1])
	}
	root, _ := os.Stat(r.roots[0])
	seen := map[string]bool{}
	for _, name := range names {
		for dir := filepath.Clean(name); filepath.IsAbs(dir) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if info, err := os.Stat(dir); err == nil && os.SameFile(info, root) && !strings.HasPrefix(dir, "/proc/") {
				r.addRoot(dir)
			}
		}
	}
}

func (r *rewriter) rewrite(text string) string {
	for _, spelt := range r.spellings {
		text = respell(text, spelt, r.moves)
	}
	return text
}

// rewriteBack turns the paths of the private tree in a text into those of the shared one.
func (r *rewriter) rewriteBack(text string) string {
	for _, spelt := range r.spellings { // those of the real root come first
		text = strings.ReplaceAll(text, spelt.private, spelt.shared)
	}
	// The private root ends in the shared one, and what lies around that is linked below the same prefix.
	if prefix, found := strings.CutSuffix(r.private, r.roots[0]); found {
		text = strings.ReplaceAll(text, prefix+"/", "/")
	}
	return text
}

// namesSharedTree reports whether a text holds a path into the shared tree.
func (r *rewriter) namesSharedTree(content []byte) bool {
	return slices.ContainsFunc(r.spellings, func(spelt spelling) bool {
		return bytes.Contains(content, []byte(spelt.shared))
	})
}

// respell replaces the shared root in each path for which moves, given the text after that root, says so.
func respell(text string, spelt spelling, moves func(afterRoot string) bool) string {
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		at := strings.Index(text[from:], spelt.shared)
		if at < 0 {
			return out.String() + text[copied:]
		}
		start, end := from+at, from+at+len(spelt.shared)
		if from = end; spelt.canFollow(text[:start]) && endsName(text[end:]) && moves(text[end:]) {
			out.WriteString(text[copied:start] + spelt.private)
			copied = end
		}
	}
}

var (
	// An option or a shell variable's default runs into its path, as in cc -I/path and ${DIR:-/path}.
	leadIn = text.Pattern(`(?:://|:///|-\p{Lu}|(?:^|[\s"'])-\pL|:-|\$\{\w+-)$`)
	// These stand for a directory, as in ${TOP}/app, "$TOP"/app, **/app and @/app.
	placeholder = text.Pattern(`(?:[@#*})\]]|<rootDir>|(?:\$\w+|[})])")$`)
)

// canFollow reports whether the root can begin a path after some text, and is not the middle of a longer one.
func (s spelling) canFollow(before string) bool {
	const longestLeadIn = 80
	before = before[max(0, len(before)-longestLeadIn):]
	if last, _ := utf8.DecodeLastRuneInString(before); isInName(last, "_./~-") {
		return leadIn().MatchString(before)
	}
	return !s.isAmbiguous() || !placeholder().MatchString(before)
}

func endsName(after string) bool {
	next, size := utf8.DecodeRuneInString(after)
	return size == 0 || !isInName(next, "_.+@-")
}

func isInName(char rune, punctuation string) bool {
	return unicode.IsLetter(char) || unicode.IsNumber(char) || strings.ContainsRune(punctuation, char)
}

// moves reports whether the text that follows the root starts with none of the unchanged paths.
func (r *rewriter) moves(afterRoot string) bool {
	return !slices.ContainsFunc(r.unchanged, func(file string) bool {
		rest, found := strings.CutPrefix(filepath.ToSlash(afterRoot), "/"+file)
		return found && (rest == "" || strings.ContainsAny(rest[:1], "/:; \t\n\"'"))
	})
}

// rewriteFile returns what the copy of a text file holds.
func (r *rewriter) rewriteFile(file string, content []byte) []byte {
	if holdsPatterns(file) {
		return content
	}
	if isYarnMap(file) {
		content = r.rewriteYarnMap(file, content)
	}
	for _, spelt := range r.spellings {
		if bytes.Contains(content, []byte(spelt.shared)) && (!spelt.isAmbiguous() || isSettings(file, len(content))) {
			content = []byte(respell(string(content), spelt, r.moves))
		}
	}
	return content
}

// holdsPatterns reports whether a file is like .gitignore, in which a leading slash stands for its own directory.
func holdsPatterns(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, "ignore") || path.Dir(file) == ".git/info" ||
		name == ".gitattributes" || name == "CODEOWNERS"
}

// isAmbiguous reports whether a root, such as /app, is also a route in code and data that never heard of it.
func (s spelling) isAmbiguous() bool { return strings.LastIndexByte(s.shared, '/') == 0 }

// rewriteTracked is rewriteFile for the project's own files. In its code, an ambiguous root is taken for the shared
// tree where the next name is one that the shared tree has.
func (r *rewriter) rewriteTracked(file string, content []byte) []byte {
	if holdsPatterns(file) {
		return content
	}
	text := string(r.rewriteFile(file, content))
	leadsSomewhere := func(afterRoot string) bool {
		rest, found := strings.CutPrefix(afterRoot, "/")
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(char rune) bool { return isInName(char, "_.+@-") }))]
		return found && name != "" && disk.Exists(filepath.Join(r.roots[0], name)) && r.moves(afterRoot)
	}
	for _, spelt := range r.spellings {
		if spelt.isAmbiguous() {
			text = respell(text, spelt, leadsSomewhere)
		}
	}
	return []byte(text)
}

// largestSettings is the size above which a file outside the dependencies is taken for data.
const largestSettings = 16 << 10

// isSettings reports whether a file is one that the user or an installer writes this machine's paths into.
func isSettings(file string, size int) bool {
	parts := strings.Split(file, "/")
	name, dirs := parts[len(parts)-1], parts[:len(parts)-1]
	if !slices.ContainsFunc(dirs, packagers.HoldsDependencies) {
		extension := filepath.Ext(name) // a snapshot or a page holds the routes that code has
		return size <= largestSettings && !codeExtensions()[extension] && extension != ".snap" && extension != ".html"
	}
	switch dirs[len(dirs)-1] {
	case ".bin", ".bundle", ".direnv":
		return true
	case "node_modules":
		return name[0] == '.'
	case "site-packages":
		return filepath.Ext(name) != ".py" || strings.HasPrefix(name, "_")
	}
	return name == "direct_url.json" || slices.Contains(dirs, ".direnv") && dirs[len(dirs)-1] == "bin"
}

// lead returns the private counterpart of an absolute path, if by any links that is in the shared tree.
func (r *rewriter) lead(name string) string {
	if inside := r.rewrite(name); inside != name {
		return inside
	}
	if resolved, err := disk.Resolve(name); err == nil && r.rewrite(resolved) != resolved {
		return r.rewrite(resolved)
	}
	return name
}

// linkTarget returns where the copy of the link at from leads. A relative link stays so where it can.
func (r *rewriter) linkTarget(root replica.Root, from, target string) string {
	wanted := disk.From(filepath.Dir(from), target)
	if below, found := strings.CutPrefix(wanted, root.From+string(filepath.Separator)); found {
		wanted = filepath.Join(root.To, below)
	} else {
		wanted = r.lead(wanted)
	}
	if disk.From(filepath.Dir(root.To+from[len(root.From):]), target) == wanted {
		return target
	}
	return wanted
}
