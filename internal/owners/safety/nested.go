package safety

import (
	"os"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// inGitDir reports whether a file is one of a nested repository's own.
func inGitDir(file string) bool { return strings.Contains(file, "/.git/") }

var (
	objectName = text.Pattern(`/\.git/(.+/)?objects/([0-9a-f]{2}/[0-9a-f]+|pack/[^/]+\.pack)$`)
	refName    = text.Pattern(`/\.git/(HEAD|packed-refs|refs/.+)$`)
	validRef   = text.Pattern(`^(ref: refs/\S+\s*$|[0-9a-f]{40,64}(\s|$)|# pack-refs )`)
)

// isGitObject reports whether a file is named by its content, so that git never changes it.
func isGitObject(file string) bool { return inGitDir(file) && objectName().MatchString(file) }

// judgeRewritten decides which of nested repositories' rewritten files are kept. git rewrites its own files all the
// time, and the commits that they name are watched as tips. So they are kept only if the repository is damaged.
func (s *session) judgeRewritten(findings []finding) {
	damaged := map[string]bool{}
	for i, found := range findings {
		if root, _, _ := strings.Cut(found.path, "/.git/"); found.fate == rewritten && !damaged[root] {
			damaged[root] = s.isDamage(found.path)
			findings[i].showsDamage = damaged[root]
		}
	}
	for i, found := range findings {
		if root, _, _ := strings.Cut(found.path, "/.git/"); found.fate == rewritten && damaged[root] {
			findings[i].fate = replaced
		} else if found.fate == rewritten {
			findings[i].fate = outdated
		}
	}
}

// isDamage reports whether a rewritten file is one that git cannot have left so.
func (s *session) isDamage(file string) bool {
	if !refName().MatchString(file) {
		return isGitObject(file)
	}
	ref, err := os.ReadFile(s.w.Repo.Abs(file))
	return err == nil && !validRef().Match(ref)
}
