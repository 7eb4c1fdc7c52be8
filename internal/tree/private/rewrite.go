package private

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/workspace"
)

// A rewriter turns paths in the shared tree, wherever they stand in a text, into their private counterparts.
type rewriter struct {
	private string
	pattern *regexp.Regexp
}

func newRewriter(w *workspace.Workspace, private string) rewriter {
	spellings := []string{regexp.QuoteMeta(strings.ToValidUTF8(w.Repo.Root, "\uFFFD"))}
	// The caller may have come by a symlink, and its variables then spell the root that way.
	for dir := os.Getenv("PWD"); filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, _ := filepath.EvalSymlinks(dir); resolved == w.Repo.Root && dir != resolved && utf8.ValidString(dir) {
			spellings = append(spellings, regexp.QuoteMeta(dir))
		}
	}
	// The root must be a whole path or its start, not the middle of one or part of a longer name.
	const before, after = `(^|[^\pL\pN_./~-]|file://|-[A-Z])`, `($|[^\pL\pN_.+@-])`
	return rewriter{private, regexp.MustCompile(before + "(?:" + strings.Join(spellings, "|") + ")" + after)}
}

func (r rewriter) rewrite(text string) string {
	var out strings.Builder
	for {
		match := r.pattern.FindStringSubmatchIndex(text)
		if match == nil {
			return out.String() + text
		}
		rootStart, rootEnd := match[3], match[4]
		out.WriteString(text[:rootStart] + r.private)
		text = text[rootEnd:]
	}
}
