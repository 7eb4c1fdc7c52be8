package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// uses sends both events of a call that must pass, with the script as what the tool does. It returns the notice.
func (a *fakeAgent) uses(tool string, input payloadFields, script string) string {
	a.dir.T.Helper()
	call := a.begin(a.toolCall(tool, input))
	a.dir.Sh(script)
	return a.finish(call)
}

func TestAnUnknownToolHasTheNetWhateverItsName(t *testing.T) {
	t.Parallel()
	for kind, tool := range map[string]string{"claude": "mcp__db__get_report", "codex": "read_file", "gemini": "mcp_fs_list", "cursor": "MCP:Grep"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			a := newAgent(d, kind, "one")
			a.prompted()
			d.Sh("echo .env >.git/info/exclude; echo key >.env; echo saved >>b")
			wantWords(t, a.uses(tool, payloadFields{"id": 7}, "rm .env; git checkout -q b"), "backup restore .env", "--vanished b")
			d.Prints("cotenant backup restore .env >&2; cotenant backup restore --vanished >&2; tail -qn1 .env b", "key\nsaved")
		})
	}
}

func TestAnUnknownToolsPathsCountAsNamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir sub; echo c >sub/c; git add sub; git commit -qm sub")
	a := newAgent(d.In("sub"), "claude", "one")
	a.prompted()
	a.uses("mcp__fs__change", payloadFields{
		"edits":  []payloadFields{{"where": "file://" + filepath.ToSlash(d.Path) + "/a"}, {"newPath": "né w"}},
		"second": "b", "project": ".", "token": "plum0rchard",
	}, "! grep -rq plum0rchard ../.git/cotenant && echo x | tee -a ../a ../b 'né w' c")
	a.uses("mcp__fs__read_file", payloadFields{"path": "draft"}, "echo saved >draft")
	a.run("cotenant commit -m named --mine")
	d.Prints("git status --short | xargs", "M sub/c ?? sub/draft")
}

func TestAnUnknownToolThatOverwritesWhatItNamesIsToldSo(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	a.prompted()
	d.Edit("bob", "a", "sed -i s/a2/bobs/ a")
	d.Sh("echo saved >>b; echo notes >../notes; git init -q ../other; echo theirs >../other/draft")
	wantWords(t, a.uses("mcp__fs__write_file", payloadFields{"path": "a"}, "echo mine >a"), "bob")
	wantWords(t, a.uses("mcp__fs__write_file", payloadFields{"path": "b"}, "echo mine >b"), "--vanished b")
	a.writes("own", "first\n")
	if told := a.uses("mcp__fs__write_file", payloadFields{"path": "own"}, "echo second >own"); told != "" {
		t.Errorf("of its own work it was told: %s", told)
	}
	d.Try("cotenant status").Says("--vanished")
	a.uses("mcp__fs__get", payloadFields{"paths": []string{"../notes", "../other/draft"}}, "echo | tee ../notes ../other/draft")
	d.Prints("cd ..; cotenant backup restore notes >&2; cotenant backup restore -C other draft >&2; cat notes other/draft", "notes\ntheirs")
}

func TestOnlyToolsKnownToReadGoWithoutTheNet(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "tools.read_only = ['mcp__docs__*', '!*_save', 'Bash']\n")
	a := newAgent(d, "claude", "one")
	for tool, covered := range map[string]bool{"Grep": false, "Agent": false, "mcp__docs__find": false, "mcp__docs__page_save": true, "Bash": true} {
		call := a.begin(a.toolCall(tool, payloadFields{"path": "a"}))
		if open := d.Sh("ls .git/cotenant/journal/calls 2>/dev/null || :") != ""; open != covered {
			t.Errorf("%s: a call is open: %v", tool, open)
		}
		a.finish(call)
	}
}

func TestACallWithOddArgumentsHasTheNet(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	a := newAgent(d, "claude", "one")
	many, _ := json.Marshal(strings.Fields(strings.Repeat("a ../x \x00 ~/ file://%zz ", 5000)))
	for name, odd := range map[string]struct{ tool, input string }{
		"a list":     {"Bash", `{"command":["rm","draft"]}`},
		"no file":    {"Write", `{"file_path":7}`},
		"no object":  {"mcp__x__y", `1e999`},
		"many paths": {"mcp__x__y", `{"paths":` + string(many) + `}`},
		"too deep":   {"mcp__x__y", strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)},
		"too large":  {"Bash", `{"command":"` + strings.Repeat("x", 65<<20) + `"}`},
	} {
		d.Write("draft", name)
		call := payloadFields{"tool_name": odd.tool, "tool_input": "INPUT", "tool_use_id": name}
		if answer := a.feed(strings.Replace(a.payload(a.before, call), `"INPUT"`, odd.input, 1)); answer != a.neutral {
			t.Errorf("%s got %q", name, answer)
		}
		d.Sh("rm draft")
		a.finish(call)
		d.Prints("cotenant backup restore draft >&2; cat draft", name)
	}
}

func TestQwensMonitorIsAShell(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "b", "echo bobs >>b")
	a := newAgent(d, "claude", "one")
	a.kind = "qwen"
	a.denied(a.toolCall("monitor", payloadFields{"command": "git restore b"}), "bob")
}

func TestANotebookEditIsCheckedLikeAnyEdit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	notebook := func(sources ...[]string) string {
		var cells []payloadFields
		for i, source := range sources {
			cells = append(cells, payloadFields{"id": "c" + string(rune('0'+i)), "source": source, "outputs": []int{}})
		}
		content, _ := json.MarshalIndent(payloadFields{"cells": cells}, "", " ")
		return string(content) + "\n"
	}
	d.Write("n.ipynb", notebook([]string{"x = 1\n", "y = 1"}, []string{"z = 1"}))
	d.Sh("git add n.ipynb; git commit -qm notebook")
	d.Edit("bob", "n.ipynb", "sed -i 's/x = 1/x = é < 2/' n.ipynb")
	a := newAgent(d, "claude", "one")
	edit := func(cell, mode, source string) payloadFields {
		return a.toolCall("NotebookEdit", payloadFields{"notebook_path": "n.ipynb", "cell_id": cell, "edit_mode": mode, "new_source": source})
	}
	a.denied(edit("c0", "", "x = 3\ny = 1"), "not been committed by bob")
	a.denied(edit("cell-0", "delete", ""), "not been committed by bob")
	for _, passes := range []payloadFields{
		edit("c0", "", "x = 3\ny = 1"), edit("c0", "replace", "x = é < 2\ny = 5"), edit("c0", "insert", "w"), edit("c1", "delete", ""), edit("c9", "", ""),
	} {
		a.finish(a.begin(passes))
	}
	call := a.begin(edit("c1", "", "z = 2"))
	d.Sh(`sed -i 's/z = 1/z = 2/; s/^{$/{"tidied": true,/' n.ipynb`)
	a.finish(call)
	a.run("cotenant commit -m cell --mine")
	d.Prints("git show HEAD:n.ipynb | grep -o 'tidied\\|. = .' | xargs", "tidied x = 1 y = 1 z = 2")
}

func TestCursorsPatchIsGuardedUnderAnyFieldName(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "b", "echo bobs >>b")
	a := newAgent(d, "cursor", "one")
	const patch = "*** Begin Patch\n*** Delete File: b\n*** End Patch"
	a.denied(a.toolCall("ApplyPatch", payloadFields{"patch": patch}), "bob")
	a.denied(payloadFields{"tool_name": "ApplyPatch", "tool_input": patch}, "bob")
	a.uses("ApplyPatch", payloadFields{"input": "*** Begin Patch\n*** Add File: new\n+x\n*** End Patch"}, "echo x >new")
	wantLines(d, "new", "+x cursor-one")
}

func TestCursorsSubagentsWorkForTheirParent(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	parent := newAgent(d, "cursor", "main")
	parent.prompted()
	spawn := func(from *fakeAgent, id string) *fakeAgent {
		from.send("subagentStart", payloadFields{"subagent_id": id, "tool_call_id": "call\n" + id, "parent_conversation_id": from.session, "task": "help"})
		child := newAgent(d, "cursor", "own-"+id)
		child.begin(payloadFields{"tool_name": "Grep", "parent_tool_call_id": "call\n" + id})
		return child
	}
	left := spawn(parent, "left")
	inner := spawn(left, "inner")
	left.writes("l", "left\n")
	inner.writes("i", "inner\n")
	wantWords(t, inner.run("cotenant status"), "you are cursor-main/inner")
	inner.denied(inner.shellCall("rm l"), "cursor-main/left")
	parent.send("subagentStop", payloadFields{"subagent_id": "left", "parent_conversation_id": "main"})
	parent.run("cotenant commit -m left --mine")
	d.Prints("git status --short", "?? i")

	// One whose events never name the parent's call is a writer apart, and still ends.
	newAgent(d, "cursor", "loose").writes("u", "untraced\n")
	parent.terminal().Try("cotenant commit -m u u").Exits(3)
	parent.send("subagentStop", payloadFields{"subagent_id": "x", "parent_conversation_id": "main", "child_conversation_id": "loose"})
	parent.run("cotenant adopt --from cursor-loose && cotenant commit -m u --mine")
	d.Prints("git status --short", "?? i")
}

func TestAnUnknownToolLeavesNoRecordsInARepositoryThatItOnlyMentions(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git init -q ../other; echo theirs >../other/draft")
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.uses("mcp__fs__list_directory", payloadFields{"path": "../other"}, ":")
	a.uses("mcp__fs__read_file", payloadFields{"path": "../other/draft"}, ":")
	a.uses("mcp__chat__upload", payloadFields{"file": "../other/draft"}, "echo >../other/draft")
	a.send(a.stop, nil)
	d.Prints("test ! -e ../other/.git/cotenant && cotenant backup restore -C ../other draft >&2 && cat ../other/draft", "theirs")

	d.Sh("git init -q ../third; echo theirs >../third/draft")
	a.uses("mcp__git__clean", payloadFields{"repo_path": "../third"}, "rm ../third/draft")
	d.Prints("cotenant backup restore -C ../third draft >&2; cat ../third/draft", "theirs")
}
