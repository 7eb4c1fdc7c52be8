//go:build bench && unix

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

var earlier = flag.String("earlier", "", "the `binary` of an earlier release, for the row that compares with one")

// netRows time what the safety net adds, in a tree with ignored data and dependencies.
func (l *lab) netRows() []row {
	size := fmt.Sprint(*files, " files, 200 dirty, 5000 ignored, 25000 in node_modules")
	repository := sync.OnceValue(l.withIgnoredFiles)
	rows := []row{{
		name: "`git status` after `install`, " + size, beside: "before it", limit: 1.2,
		sides: func() (side, side) { return l.monitoredStatus(repository()) },
	}, {
		name: "agent hook, MCP tool in `tools.read_only`, " + size, beside: "cc-safety-net", limit: 0.07,
		sides: func() (side, side) { return l.mcpHook(repository(), "mcp__docs__read_file") },
	}, {
		name: "agent hook, any other MCP tool, " + size, beside: "cc-safety-net",
		sides: func() (side, side) { return l.mcpHook(repository(), "mcp__files__read_file") },
	}}
	if *earlier == "" {
		return rows
	}
	return append(rows, row{
		name: "both hooks around a script, " + size, beside: "the earlier release", limit: 1.3,
		sides: func() (side, side) { return l.hooksAroundScript(repository()) },
	})
}

func (l *lab) monitoredStatus(dir string) (side, side) {
	// A first git status settles the index, which gains or loses an extension with the setting.
	after := func(command string) side {
		return side{dir: dir, prepare: command + "; git status", run: []string{"git", "status"}}
	}
	return after("cotenant install"), after("cotenant uninstall")
}

// mcpHook times the hook before a tool, as installed. Each round ends the last call, and forgets that it was answered.
func (l *lab) mcpHook(dir, tool string) (side, side) {
	l.sh(dir, `echo 'tools.read_only = ["mcp__docs__*"]' >.cotenant.toml; cotenant install --agent claude`)
	event := func(name string) string { return payload(dir, name, tool, fmt.Sprintf(`{"path":%q}`, file(7))) }
	prepare := fmt.Sprintf("echo '%s' | cotenant hook claude; rm -f .git/cotenant/events/*", event("PostToolUse"))
	return side{dir: dir, prepare: prepare, input: event("PreToolUse"), run: []string{"cotenant", "hook", "claude"}},
		side{dir: dir, input: event("PreToolUse"), run: []string{"cc-safety-net", "hook", "--claude-code"}}
}

// hooksAroundScript gives each side a state directory of its own, as the two would undo each other's caches.
func (l *lab) hooksAroundScript(dir string) (side, side) {
	l.sh(dir, "cotenant uninstall; git status; rm -rf .git/cotenant; mkdir .git/ours .git/theirs")
	hooks := func(binary, state string) side {
		event := func(name string) string {
			return fmt.Sprintf("echo '%s' | %s hook claude", payload(dir, name, "Bash", `{"command":"./run"}`), binary)
		}
		script := event("PreToolUse") + "; " + event("PostToolUse")
		return side{dir: dir, prepare: "ln -sfn " + state + " .git/cotenant", run: shell(script)}
	}
	binary, err := filepath.Abs(*earlier)
	check(err)
	return hooks("cotenant", "ours"), hooks(binary, "theirs")
}

func (l *lab) withIgnoredFiles() string {
	dir := l.repository(*files, 1)
	put := func(path, content string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o777))
		check(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o666))
	}
	put(".git/info/exclude", "data/\nnode_modules/\n")
	for n := range 200 {
		put(file(n*(*files/200)), fmt.Sprintln("changed", n))
	}
	for n := range 5000 {
		put(fmt.Sprintf("data/set%d/record%d.json", n/100, n), strings.Repeat(fmt.Sprintln(n), 500))
	}
	for n := range 25_000 {
		put(fmt.Sprintf("node_modules/package%d/file%d.js", n/10, n), fmt.Sprintln(n))
	}
	l.sh(dir, "sleep 2.1; git status --short; sync") // until no file counts as just written
	return dir
}
