// Package setup installs, repairs and removes the git hooks.
package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// ProbeVariable names a file to which a hook writes its event's name, in place of doing any work.
const ProbeVariable = "COTENANT_PROBE"

// Events are the hooks that cotenant checks in.
var Events = []string{"post-index-change", "pre-commit", "pre-push", "reference-transaction"}

// FrameworkEvents are the other stages at which pre-commit and prek take unstaged changes off the disk.
var FrameworkEvents = []string{
	"prepare-commit-msg", "commit-msg", "post-commit", "post-checkout", "post-merge", "post-rewrite",
	"pre-merge-commit", "pre-rebase",
}

// filters keep the hooks that git fires all the time from starting the binary for nothing.
// The shell's read drops the NULs between the parent's arguments.
var filters = map[string]string{
	"post-index-change": `[ -z "$COTENANT_INSIDE" ] || exit 0
case ${GIT_INDEX_FILE:-index} in index | */index) ;; *) exit 0 ;; esac
parent=; { read -r parent </proc/$PPID/cmdline; } 2>/dev/null
case $parent in git*) parent=${parent#git} ;; */git-core/git*) parent=${parent#*/git-core/git} ;; ` +
		`*) parent=${parent#*/bin/git} ;; esac
case $parent in status* | commit* | diff*)
[ -e "${0%/*}/pre-commit.old" ] || [ -e "${0%/*}/pre-commit.legacy" ] || exit 0 ;; esac
`,
	// Its checks judge a move that is prepared. The safety net hears of a stash or a deletion afterwards too,
	// and the journal of a push that the remote has accepted.
	"reference-transaction": `case $1$COTENANT_INSIDE in prepared | committed) ;; *) exit 0 ;; esac
parent=; { read -r parent </proc/$PPID/cmdline; } 2>/dev/null
case $parent in "" | git | */git | *stash* | *commit* | *cherry-pick* | *switch* | *checkout*) judged=$1 ;;
*branch* | *tag* | *update-ref* | *push*) judged= ;; *) exit 0 ;; esac
case $1$parent in committed*push*) judged=pushed ;; esac
while read -r old new ref; do
case $new in *[!0]*) change=move$judged ;; *) change=deletion ;; esac
case $change:$ref in *:refs/stash | deletion:refs/heads/* | deletion:refs/tags/* | ` +
		`movepushed:refs/remotes/* | moveprepared:refs/heads/* | moveprepared:HEAD) update="$old $new $ref"; break ;; esac
done
[ -n "${update:-}" ] || exit 0
exec <<UPDATE
$update
UPDATE
`,
}

// body finds the binary and runs it. A guard must not pass because its program is missing.
func body(event, binary, flag, unfiltered string) string {
	script := ""
	if filter := filters[event]; filter != "" {
		script = fmt.Sprintf("if [ -z \"$%s\" ]%s; then\n%sfi\n", ProbeVariable, unfiltered, filter)
	}
	missing := `[ ! -x "$0.chained" ] || exec "$0.chained" "$@"; exit 0`
	if event == "pre-commit" || event == "pre-push" {
		missing = `echo "cotenant: error: this hook cannot find the cotenant program" >&2
  echo "cotenant: hint: install it and run: cotenant install (git's --no-verify skips the hook once)" >&2
  exit 1`
	}
	return script + fmt.Sprintf(`cotenant=%s
[ -x "$cotenant" ] || cotenant=$(command -v cotenant) || {
  %s
}
exec "$cotenant" hook %s %s -- "$@"
`, text.ScriptQuote(filepath.ToSlash(binary)), missing, event, flag)
}

func shim(event, binary string) []byte {
	unfiltered := fmt.Sprintf(` && [ -z "$%s" ] && [ ! -e "$0.chained" ]`, hookrun.ThenVariable)
	return []byte("#!/bin/sh\n" + hookrun.ShimMark + "\n" + body(event, binary, `--script "$0"`, unfiltered))
}

// configCommand is for git 2.54 and later, which appends the hook's arguments.
func configCommand(event, binary string) string {
	return "cotenant_hook() {\n" + body(event, binary, "--from-config", "") + "}; cotenant_hook"
}

// joinLine goes into a script that a team shares, so it names no machine's paths and does nothing without an install.
func joinLine(event string) string {
	return fmt.Sprintf(`if [ "${%s:-}" != "$0" ] && `+
		`cotenant_hook="$(git rev-parse --git-common-dir)/cotenant/hooks/%s" && [ -x "$cotenant_hook" ]; `+
		`then export %s="$0"; exec "$cotenant_hook" "$@"; fi %s`,
		hookrun.JoinedVariable, event, hookrun.ThenVariable, hookrun.JoinMark)
}

// entryDir holds the scripts that joined lines run. It also records which hooks were installed.
func entryDir(repo *git.Repo) string { return filepath.Join(repo.CommonDir, "cotenant", "hooks") }

// Installed reports whether cotenant install has been run in the repository.
func Installed(repo *git.Repo) bool { return Wanted(repo, "pre-commit") }

// Wanted reports whether the last install included an event.
func Wanted(repo *git.Repo, event string) bool {
	return disk.Exists(filepath.Join(entryDir(repo), event))
}

// IsOutdated reports whether the last install wrote another script for an event than this version writes.
func IsOutdated(repo *git.Repo, event string) bool {
	installed, err := os.ReadFile(filepath.Join(entryDir(repo), event))
	return err == nil && !sameShim(installed, shim(event, ""))
}

// sameShim reports whether two shims differ at most in the path of the binary.
func sameShim(a, b []byte) bool {
	namesBinary := func(line string) bool { return strings.HasPrefix(line, "cotenant='") }
	return slices.Equal(slices.DeleteFunc(lines.Split(a), namesBinary), slices.DeleteFunc(lines.Split(b), namesBinary))
}
