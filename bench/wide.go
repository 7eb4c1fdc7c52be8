//go:build bench && unix

package main

import (
	"fmt"
	"strings"
	"sync"
)

// wideRows time each hook around one command that changes 20,000 files, and then around their vanishing.
func (l *lab) wideRows() []row {
	const files = 20_000
	repository := sync.OnceValue(func() string { return l.repository(files, 1) })
	const (
		// Every round writes new contents, so that neither side finds its objects stored.
		format = `find pkg* -type f | xargs sh -c 'for f; do echo "$0" >>$f; done' "$(date +%s%N)"`
		remove = "rm -r pkg*"
		revert = "git checkout -q -- ."
		create = `mkdir out; seq 20000 | xargs sh -c 'for f; do echo "$0 $f" >out/$f; done' "$(date +%s%N)"`
		fresh  = "git reset -q --hard; rm -rf out .git/cotenant"
	)
	var rows []row
	// Each step is a script, or else the name of a hook. The last one is timed.
	add := func(name, change string, steps ...string) {
		rows = append(rows, row{name: name, beside: "`git add -A`", limit: 3, slow: true, countsGit: true, sides: func() (side, side) {
			dir := repository()
			event := func(name string) string { return payload(dir, name, "Bash", `{"command":"npm run format"}`) }
			prepare := []string{fresh}
			for _, step := range steps[:len(steps)-1] {
				if !strings.Contains(step, " ") {
					step = fmt.Sprintf("echo '%s' | cotenant hook claude", event(step))
				}
				prepare = append(prepare, step)
			}
			return side{dir: dir, prepare: strings.Join(append(prepare, "sync"), "; "), input: event(steps[len(steps)-1]), run: []string{"cotenant", "hook", "claude"}},
				side{dir: dir, prepare: fresh + "; " + change + "; sync", run: []string{"git", "add", "-A"}}
		}})
	}
	const prompt, before, after = "UserPromptSubmit", "PreToolUse", "PostToolUse"
	add("20000 files changed: the hook after the command", format, prompt, before, format, after)
	add("20000 files changed: the next prompt", format, prompt, before, format, after, prompt)
	add("20000 files changed: the hook before the next command", format, prompt, before, format, after, before)
	add("20000 changes vanished: the next prompt", format, prompt, before, format, after, prompt, revert, prompt)
	add("20000 new files vanished: the next prompt", create, prompt, before, create, after, prompt, "rm -r out", prompt)
	add("20000 new files vanished: the hook after the command", create, prompt, before, create, after, before, "rm -r out", after)
	add("20000 committed files deleted: the hook after the command", remove, prompt, before, remove, after)
	return rows
}
