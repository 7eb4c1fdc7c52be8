package private

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/workspace"
)

// A rewriter turns paths in the shared tree, wherever they stand in a text, into their private counterparts.
type rewriter struct {
	private string
	pattern *regexp.Regexp
	// unchanged lists the files and directories, from the root, whose paths go on leading to the shared tree.
	unchanged []string
}

func newRewriter(w *workspace.Workspace, private string) rewriter {
	spellings := []string{regexp.QuoteMeta(strings.ToValidUTF8(w.Repo.Root, "\uFFFD"))}
	// The caller may have come by a symlink, and its variables then spell the root that way.
	for dir := os.Getenv("PWD"); filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		resolved, _ := filepath.EvalSymlinks(dir)
		if resolved == w.Repo.Root && dir != resolved && utf8.ValidString(dir) {
			spellings = append(spellings, regexp.QuoteMeta(dir))
		}
	}
	// The root must be a whole path or its start, not the middle of one or part of a longer name.
	const before, after = `(^|[^\pL\pN_./~-]|file://|-[A-Z])`, `($|[^\pL\pN_.+@-])`
	pattern := regexp.MustCompile(before + "(?:" + strings.Join(spellings, "|") + ")" + after)
	return rewriter{private: private, pattern: pattern}
}

func (r rewriter) rewrite(text string) string {
	var out strings.Builder
	for {
		match := r.pattern.FindStringSubmatchIndex(text)
		if match == nil {
			return out.String() + text
		}
		rootStart, rootEnd := match[3], match[4]
		if r.staysShared(text[rootEnd:]) {
			out.WriteString(text[:rootEnd])
		} else {
			out.WriteString(text[:rootStart] + r.private)
		}
		text = text[rootEnd:]
	}
}

// staysShared reports whether the text that follows the root starts with one of the unchanged paths.
func (r rewriter) staysShared(afterRoot string) bool {
	return slices.ContainsFunc(r.unchanged, func(file string) bool {
		rest, found := strings.CutPrefix(filepath.ToSlash(afterRoot), "/"+file)
		endsName := rest == "" || strings.ContainsAny(rest[:1], "/:; \t\n\"'")
		return found && endsName
	})
}
