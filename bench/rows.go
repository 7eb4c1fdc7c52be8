//go:build bench && unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

func shell(script string) []string { return []string{"sh", "-ec", script} }

// together has every writer run a script some times. $w is the writer and $i the repeat.
func together(times int, script string) []string {
	return shell(fmt.Sprintf(`pids=; for w in $(seq %d); do (for i in $(seq %d); do %s; done) & pids="$pids $!"; done
		for pid in $pids; do wait $pid; done`, *writers, times, script))
}

func (l *lab) rows() []row {
	size := fmt.Sprint(*files, " files")
	crowd := fmt.Sprint(*writers, " writers")
	return append([]row{
		{name: "`git add` + `git commit` with our hooks, 100 files", beside: "lefthook, one no-op", limit: 1,
			sides: func() (side, side) { return l.hookedCommit(l.repository(100, 1)) }},
		{name: "`git add` + `git commit` with our hooks, " + size, beside: "lefthook, one no-op", limit: 0.7,
			sides: func() (side, side) { return l.hookedCommit(l.large()) }},
		{name: "`status`, " + size + ", 200 dirty", beside: "`git status -uall`", limit: 1.2, sides: l.status},
		{name: "`who FILE`, " + size, beside: "`git status` + `git log -1`", limit: 1, sides: l.who},
		{name: "agent hook, read-only command, " + size, beside: "cc-safety-net", limit: 0.07, sides: l.agentHook},
		{name: "`related`, learning 5000 commits", beside: "`git log --name-only`", limit: 2, slow: true, sides: l.related},
		{name: "`append`, " + crowd + " x 20", beside: "`flock` + `echo` + `sync`", limit: 1.1, slow: true, sides: l.append},
		{name: "`set`, " + crowd + " x 20, 750 entries", beside: "`flock` + `jq` + `sync` + `mv`", limit: 0.25, slow: true, sides: l.set},
		{name: "`commit`, " + crowd + " x 10", beside: "`flock` + `git add` + `git commit`", limit: 1.5, slow: true, sides: l.commit},
		{name: "`git rebase` of 60 commits with our hooks", beside: "with empty `sh` hooks", limit: 1.4, sides: l.rebase},
		{name: "`blame`, 2000 lines, 100 commits", beside: "`git blame`", limit: 1.5, sides: l.blame},
		{name: "warm `try -- true`, " + size + ", 200 dirty", beside: "`git status`", limit: 3, sides: l.try},
		{name: "`commit` with a 5 s hook, " + crowd + ", 100 files", beside: "one writer", limit: 2, slow: true,
			sides: func() (side, side) { return l.slowHook(l.repository(100, 1)) }},
		{name: "`commit` with a 5 s hook, " + crowd + ", " + size, beside: "one writer", limit: 2, slow: true,
			sides: func() (side, side) { return l.slowHook(l.repository(*files, 1)) }},
		{name: "`commit` to a taken branch, 100 files", beside: "to the checked-out one", limit: 1.5,
			sides: func() (side, side) { return l.branchCommit(l.repository(100, 1)) }},
		{name: "`commit` to a taken branch, " + size, beside: "to the checked-out one", limit: 1.5,
			sides: func() (side, side) { return l.branchCommit(l.repository(*files, 1)) }},
		{name: "`append` to a 100 MB ledger", beside: "to an empty one", sides: l.appendToLarge},
		{name: "`status` after 100000 events", beside: "after 1000", sides: l.statusAfterEvents},
		{name: "`status`, `commit` and an agent's hooks after 600 writers", beside: "after 20, with as many commits", sides: l.afterWriters},
		{name: "edit hooks after 10000 edits", beside: "after 100", sides: l.hookAfterEdits},
	}, slices.Concat(l.wideRows(), l.partingRows(), l.netRows(), l.treeRows(), l.pageRows())...)
}

// installAside installs our hooks and settings where useHooks can switch between them and the others.
const installAside = "cp .git/config .git/theirs.config && cotenant install && cp .git/config .git/ours.config && " +
	"mv .git/hooks .git/ours"

func useHooks(side string) string {
	return fmt.Sprintf("rm -f .git/hooks && ln -s %s .git/hooks && cp .git/%[1]s.config .git/config", side)
}

// hookedCommit switches one repository between two hook directories, so that both sides do the same git work.
func (l *lab) hookedCommit(dir string) (side, side) {
	l.sh(dir, `printf 'pre-commit:\n  jobs:\n    - run: "true"\n' >lefthook.yml && git add lefthook.yml && git commit -qm lefthook
		lefthook install && mv .git/hooks .git/theirs && mkdir .git/hooks && `+installAside)
	commit := shell("git add " + file(7) + " && git commit -qm change")
	prepare := func(hooks string) string {
		return useHooks(hooks) + " && echo more >>" + file(7)
	}
	return side{dir: dir, prepare: prepare("ours"), run: commit}, side{dir: dir, prepare: prepare("theirs"), run: commit}
}

// rebase replays the same commits in one repository, with each side's hooks.
func (l *lab) rebase() (side, side) {
	dir := l.repository(100, 1)
	l.sh(dir, `git branch base && for i in $(seq 60); do echo $i >>`+file(7)+` && git commit -qam $i; done && git tag work
		git switch -q base && git commit -q --allow-empty -m base && git switch -q -
		rm -r .git/hooks && `+installAside+` && mkdir .git/theirs
		for hook in $(ls .git/ours); do echo '#!/bin/sh' >.git/theirs/$hook; done && chmod +x .git/theirs/*`)
	with := func(hooks string) side {
		return side{dir: dir, prepare: "rm -f .git/hooks && git reset -q --hard work && " + useHooks(hooks), run: []string{"git", "rebase", "-q", "base"}}
	}
	return with("ours"), with("theirs")
}

// blame has ten writers each change five lines and commit them, ten times over.
func (l *lab) blame() (side, side) {
	dir := l.repository(100, 1)
	l.sh(dir, `seq 2000 | sed 's/^/line /' >source && git add source && git commit -qm source
		for i in $(seq 100); do
			export COTENANT_WRITER=w$((i % 10)) && cotenant checkpoint -m "task $i"
			cotenant read source | sed "$((i * 19)),$((i * 19 + 4))s/^/edit $i of /" >.git/next
			cotenant write source <.git/next && cotenant commit -m "change $i" source
		done`)
	return side{dir: dir, run: []string{"cotenant", "blame", "source"}}, side{dir: dir, run: []string{"git", "blame", "source"}}
}

// dirty has ten writers change 200 files, so that every one must be attributed.
func (l *lab) dirty() string {
	dir := l.large()
	if l.sh(dir, "git status --short") == "" {
		for writer := range 10 {
			var paths []string
			for n := range 20 {
				paths = append(paths, file((writer*20+n)*(*files/200)))
			}
			l.sh(dir, fmt.Sprintf(`cotenant run --as w%d %s -- sh -c 'for f; do echo more >>$f; done' sh %[2]s`, writer, strings.Join(paths, " ")))
		}
		l.sh(dir, "sleep 2") // who watches a file that has only just changed
	}
	return dir
}

func (l *lab) status() (side, side) {
	dir := l.dirty()
	return side{dir: dir, run: []string{"cotenant", "status"}}, side{dir: dir, run: []string{"git", "status", "-uall"}}
}

func (l *lab) who() (side, side) {
	dir, path := l.dirty(), file(*files/2)
	return side{dir: dir, run: shell("cotenant who " + path)}, side{dir: dir, run: shell("git status -- " + path + "; git log -1 -- " + path)}
}

func payload(dir, event, tool, input string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"bench","transcript_path":"","cwd":%q,"tool_use_id":"1","tool_name":%q,"tool_input":%s}`, event, dir, tool, input)
}

func (l *lab) agentHook() (side, side) {
	dir := l.dirty()
	input := payload(dir, "PreToolUse", "Bash", `{"command":"git log --oneline | head -5"}`)
	return side{dir: dir, input: input, run: []string{"cotenant", "hook", "claude"}}, side{dir: dir, input: input, run: []string{"cc-safety-net", "hook", "--claude-code"}}
}

func (l *lab) related() (side, side) {
	dir := l.large()
	return side{dir: dir, run: shell("cotenant related --rebuild " + file(7))}, side{dir: dir, run: shell("git log --name-only >/dev/null")}
}

func (l *lab) append() (side, side) {
	dir := l.repository(100, 1)
	return side{dir: dir, run: together(20, `cotenant append --as w$w ours.md "entry $w $i"`)},
		side{dir: dir, run: together(20, `flock theirs.md sh -c "echo entry $w $i >>theirs.md; sync theirs.md"`)}
}

func (l *lab) set() (side, side) {
	dir := l.repository(100, 1)
	l.sh(dir, `jq -n '{skills: [range(750) | {key: "skill\(.)", value: {version: 1, path: "skills/\(.)/SKILL.md", tags: ["a", "b"]}}] | from_entries}' >ours.json; cp ours.json theirs.json`)
	// Each value is new, as a set that changes nothing writes nothing.
	return side{dir: dir, run: together(20, `cotenant set --as w$w ours.json skills.skill$w.version $$$i`)},
		side{dir: dir, run: together(20, `flock .git/lock sh -c "jq '.skills.skill$w.version = $$$i' theirs.json >next.json && sync next.json && mv next.json theirs.json"`)}
}

func (l *lab) commit() (side, side) {
	return side{dir: l.repository(100, 1), run: together(10, `echo $i >>w$w; cotenant commit --as w$w -m change w$w >/dev/null`)},
		side{dir: l.repository(100, 1), run: together(10, `echo $i >>w$w; flock .git/lock sh -c "git add w$w && git commit -qm change"`)}
}

// try changes the writer's share before each run, so that the private tree has a file to write.
func (l *lab) try() (side, side) {
	dir := l.dirty()
	l.sh(dir, "cotenant try --as w1 -- true && sleep 1.1 && cotenant try --as w1 -- true && sync")
	edit := fmt.Sprintf("cotenant run --as w1 %s -- sh -c 'echo more >>%[1]s'", file(20*(*files/200)))
	return side{dir: dir, prepare: edit, run: []string{"cotenant", "try", "--as", "w1", "--", "true"}}, side{dir: dir, run: []string{"git", "status"}}
}

// slowHook has every writer change a file, and then all of them or one commit. A first round makes the private trees.
func (l *lab) slowHook(dir string) (side, side) {
	edit := fmt.Sprintf("for w in $(seq %d); do echo more >>w$w; done", *writers)
	commit := "cotenant commit --as w$w -m change w$w >/dev/null 2>&1"
	l.sh(dir, `printf '#!/bin/sh\nsleep 5\n' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit && `+edit)
	check(l.command(dir, together(1, commit)...).Run())
	return side{dir: dir, prepare: edit, run: together(1, commit)}, side{dir: dir, prepare: edit, run: shell("w=1; " + commit)}
}

// branchCommit has two writers in one tree, so HEAD keeps moving away from where the branch began.
func (l *lab) branchCommit(dir string) (side, side) {
	l.sh(dir, "cotenant branch --as ann fix")
	commit := func(writer, path string) side {
		edit := fmt.Sprintf("cotenant run --as %s %s -- sh -c 'echo more >>%[2]s'", writer, path)
		return side{dir: dir, prepare: edit, run: []string{"cotenant", "commit", "--as", writer, "-m", "change", path}}
	}
	return commit("ann", file(7)), commit("bob", file(8))
}

func (l *lab) appendToLarge() (side, side) {
	dir := l.repository(100, 1)
	l.sh(dir, "yes 'an old entry' | head -c 104857610 >large.md && : >empty.md && sync")
	return side{dir: dir, run: []string{"cotenant", "append", "large.md", "entry"}}, side{dir: dir, run: []string{"cotenant", "append", "empty.md", "entry"}}
}

// aged makes a repository whose journal has seen ten writers' edits of 100 files. Only the last round is uncommitted.
// The edits go through the library, as 100,000 processes would take too long.
func (l *lab) aged(edits int) string {
	dir := l.repository(100, 1)
	for n := range edits {
		if n == edits-100 {
			l.sh(dir, "git commit -qam old --allow-empty")
		}
		w, err := workspace.Open(context.Background(), console.Request{Dir: dir, Writer: fmt.Sprint("w", (n+n/100)%10)})
		check(err)
		path := file(n % 100)
		before, err := snapshot.Read(w.Repo.Abs(path))
		after := snapshot.NewFile(fmt.Appendf(nil, "%sedit %d\n", strings.Repeat(path+"\n", 20), n/100), before.Mode)
		check(errors.Join(err, os.WriteFile(w.Repo.Abs(path), after.Content, 0o644), w.Store.Put(before), w.Store.Put(after)))
		recorder.Record(context.Background(), w, journal.Event{Kind: journal.Edit, Path: path, Before: before.Version, After: after.Version})
	}
	l.sh(dir, "cotenant backup prune && sync")
	return dir
}

func (l *lab) statusAfterEvents() (side, side) {
	return side{dir: l.aged(100_000), run: []string{"cotenant", "status"}}, side{dir: l.aged(1000), run: []string{"cotenant", "status"}}
}

func (l *lab) hookAfterEdits() (side, side) {
	edit := func(dir string) side {
		input := fmt.Sprintf(`{"file_path":%q}`, file(7))
		return side{dir: dir, run: shell(fmt.Sprintf("echo '%s' | cotenant hook claude; echo more >>%s; echo '%s' | cotenant hook claude",
			payload(dir, "PreToolUse", "Edit", input), file(7), payload(dir, "PostToolUse", "Edit", input)))}
	}
	return edit(l.aged(10_000)), edit(l.aged(100))
}

// afterWriters times a writer's round of work where others have come and gone for a month.
// Both sides have the same commits, so that only the number of their writers differs.
func (l *lab) afterWriters() (side, side) {
	after := func(count int) side {
		dir := l.repository(100, 1)
		l.sh(dir, fmt.Sprintf(`for n in $(seq 600); do
				w=w$((n %% %d))
				cotenant run --as $w %s -- sh -c "echo $n >%[2]s" && cotenant commit --as $w -m change --mine
			done
			find .git/cotenant -exec touch -d "2 days ago" {} + && cotenant backup prune && sync`, count, file(8)))
		const input = `{"command":"make"}`
		return side{dir: dir, run: shell(fmt.Sprintf(`echo '%s' | cotenant hook claude; echo more >>%s; echo '%s' | cotenant hook claude
			cotenant status; CLAUDE_CODE_SESSION_ID=bench cotenant commit -m change %[2]s`,
			payload(dir, "PreToolUse", "Bash", input), file(7), payload(dir, "PostToolUse", "Bash", input)))}
	}
	return after(600), after(20)
}
