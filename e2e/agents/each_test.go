package agents_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestASessionOwnsItsWorkAndSparesOthers(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			d := checkout(t, "--agent "+p.name)
			d.Write("check", "#!/bin/sh\necho './b:2:1: syntax error'; exit 1\n")
			in := func(file string) string { return filepath.Join(d.Path, file) }
			session := p.play(d,
				read(in("a")), edit(in("a"), "a2", "mine"), write(in("new"), "new\n"), shell("echo c2 >>sub/c"),
				shell("git reset --hard").hears("would destroy uncommitted work that is not yours", "bob"),
				write(in("draft"), "clobbered\n").hears("read it first"),
				read(in("b")), edit(in("b"), "bobs", "overridden").hears("have not been committed by bob"),
				shell("git add b && git commit -m swept").hears("holds uncommitted lines by bob"),
				shell("./check").hears("b, in that output, holds uncommitted work by bob"),
				shell("cotenant status --json >../status.json"), shell("cotenant commit -m mine --mine"),
			)
			seen := testkit.JSON[provenance.Tree](d, "cat ../status.json")
			if !strings.HasPrefix(seen.Writer, p.name+"-") || strings.Count(session.heard, "You are "+seen.Writer+".") != 1 {
				t.Errorf("its shell is %q, which it was not told just once", seen.Writer)
			}
			if len(seen.Writers) != 2 || !strings.Contains(seen.Writers[1].Task, session.prompt()) || !strings.Contains(seen.Writers[1].Resume, seen.Writers[1].Session) {
				t.Errorf("the writers are %+v", seen.Writers)
			}
			d.Prints("git show --format='%(trailers:key=Cotenant-Writer,valueonly)' --name-only | xargs", seen.Writer+" a new sub/c")
			d.Prints("cat b draft | xargs -0", "b1\nbobs\nb3\nthe person's\n")
			if active := activeNames(d); !slices.Equal(active, []string{"bob"}) {
				t.Errorf("after its end, %q are active", active)
			}
			p.withArguments(strings.Fields(seen.Writers[1].Resume)[1:]...).play(d, shell("cotenant status").hears("you are "+seen.Writer))
			checkHooksSound(d)
		})
	}
}

func TestSubagentsCannotDestroyEachOthersWork(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		if p.subagent == nil {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			d := checkout(t, "--agent "+p.name)
			in := func(file string) string { return filepath.Join(d.Path, file) }
			first := newScript("first",
				read(in("a")), edit(in("a"), "a2", "first"), shell("cotenant status --json >../first.json"), await(d, "[ -e ../tried ]"),
			)
			second := newScript("second",
				await(d, "[ -s ../first.json ]"), write(in("second"), "second\n"), write(in("third"), "third\n"),
				shell("git checkout -- a").hears("not yours"), write(in("a"), "clobbered\n").hears("read it first"),
				shell("cotenant discard a"), shell("cotenant commit -m second second"), shell("touch ../tried"),
			)
			p.play(d,
				delegate(first, second), await(d, "[ -e ../tried ] && ! cotenant status --json | grep -A3 '\"name\": *\"[^\"]*/' | grep -q seen"),
				shell("cotenant commit -m parent --mine"),
			)
			one := testkit.JSON[provenance.Tree](d, "cat ../first.json").Writer
			writers := strings.Fields(d.Sh("git log -2 --format='%(trailers:key=Cotenant-Writer,valueonly)'"))
			if len(writers) != 2 || !strings.HasPrefix(one, writers[0]+"/") || !strings.HasPrefix(writers[1], writers[0]+"/") || writers[1] == one {
				t.Errorf("the first subagent is %q; the commits are by %q", one, writers)
			}
			if !strings.Contains(first.heard, "You are "+one+".") {
				t.Errorf("the first subagent was not told its name")
			}
			d.Prints("git log -2 --format=%s --name-only | xargs; git show HEAD:a | xargs", "parent a third second second\na1 first a3")
			checkHooksSound(d)
		})
	}
}

func TestTheUsersSettingsCoverAFolderAboveTheRepository(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			d := checkout(t, "--user --agent "+p.name)
			d.Sh("mkdir ../top; echo old >../top/notes.md; cd ..; mv work top")
			d = d.In("../top/work")
			above := d.In("..")
			in := func(file string) string { return filepath.Join(above.Path, file) }
			p.play(above,
				write(in("notes.md"), "clobbered\n").hears("read it first"), read(in("notes.md")), edit(in("notes.md"), "old", "new"),
				write(in("work/new"), "new\n").hears("Also active: bob"), shell("cd work && git checkout -- b").hears("not yours"),
				shell("cotenant rewind 1").hears("rewound"),
			)
			above.Prints("cat notes.md; ls work | xargs", "old\na b draft sub")
			if active := activeNames(d); !slices.Equal(active, []string{"bob"}) {
				t.Errorf("after its end, %q are active", active)
			}
		})
	}
}

func TestAHookInTwoFilesActsOnce(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			d := checkout(t, "--agent claude --agent "+p.name) // Copilot runs Claude Code's too
			d.Sh("cotenant install --user --agent " + p.name)
			b := filepath.Join(d.Path, "b")
			session := p.play(d,
				read(b), edit(b, "bobs", "mine").hears("make the same edit again"), edit(b, "bobs", "mine"), shell("cotenant checkpoint list --json >../turns.json"),
			)
			if briefings := strings.Count(session.heard, "cotenant tracks whose"); briefings != 1 {
				t.Errorf("it was briefed %d times", briefings)
			}
			d.Prints(`grep -o '"turn"' ../turns.json | wc -l | xargs; xargs <b`, "1\nb1 mine b3")
		})
	}
}

func TestAStartInASubdirectoryCoversAnMCPServer(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			d := checkout(t, "--agent "+p.name)
			in := func(file string) string { return filepath.Join(d.Path, file) }
			steps := []step{
				shell("git checkout -- ../b").hears("not yours"),
				meanwhile(func() { d.Write("draft", "saved since the prompt\n") }),
				serverWrites(in("draft"), "clobbered\n").hears("the server wrote it", "cotenant backup restore ../draft"),
				serverWrites(in("new"), "new\n"), shell("cotenant commit -m new --mine ../new").hears("] new"),
			}
			if p == qwen {
				steps = append(steps, use(tool("monitor", "command", "git checkout -- ../b", "description", "watch")).hears("not yours"))
			}
			session := p.withFileServer().play(d.In("sub"), steps...)
			if briefings := strings.Count(session.heard, "cotenant tracks whose"); briefings != 1 {
				t.Errorf("it was briefed %d times", briefings)
			}
			d.Prints("cotenant backup restore draft >&2; grep saved draft; grep bobs b", "saved since the prompt\nbobs")
			checkHooksSound(d)
		})
	}
}
