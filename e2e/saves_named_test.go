package e2e

import (
	"regexp"
	"testing"
)

func TestASaveInAFileThatACallNamesIsToldByWhatTheCallSaid(t *testing.T) {
	t.Parallel()
	const save, own = "echo saved >>src/c", "sed -i s/2/own/ src/c"
	edit := func(a *fakeAgent) payloadFields { return a.editCall("src/c", "2", "own") }
	shell := func(command string) func(*fakeAgent) payloadFields {
		return func(a *fakeAgent) payloadFields { return a.shellCall(command) }
	}
	tool := func(a *fakeAgent) payloadFields {
		return a.toolCall("mcp__fs__edit_file", payloadFields{"path": "src/c", "oldText": "2", "newText": "own"})
	}
	for name, c := range map[string]struct {
		call      func(*fakeAgent) payloadFields
		meanwhile string
		committed string // by commit --mine
	}{
		"before sed":             {shell(own), save + ";" + own, "+own"},
		"after sed, in a build":  {shell(own + " && make"), own + ";" + save, "+own"},
		"in sed's own line":      {shell(own), own + "; sed -i 's/own/own saved/' src/c", ""},
		"in an edit's own line":  {edit, own + "; sed -i 's/own/own saved/' src/c", ""},
		"in place of a write":    {shell("false && echo own >>src/c"), save, ""},
		"before a formatter":     {shell("prettier --write src/c"), save + "; sed -i 's/^/ /' src/c", ""},
		"during chmod":           {shell("chmod u+w src/c"), save, ""},
		"before an unknown tool": {tool, save + ";" + own, ""},
		"beside another's write": {edit, own + ";" + save + "; cotenant --as bob update src/c -- sed s/7/bob/", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, a := oneAgent(t)
			start := d.Sh("git rev-parse HEAD")
			call := a.begin(c.call(a))
			d.Sh(c.meanwhile)
			a.finish(call)
			d.Prints("cotenant who --lines src/c | grep '│.*saved' | grep -vc unknown || true", "0")
			a.denied(a.shellCall("git checkout src/c"))
			a.terminal().Try("cotenant commit -m own --mine --likely")
			d.Prints("git diff -U0 "+start+" HEAD | grep '^+[^+]' || true", c.committed)
		})
	}
}

func TestANamedWriteThatDoesWhatItSaidIsCertain(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"sed -i -e s/2/x/ -e 3d src/c && ./format", "sed -Ei.bak 's/(2)/\\1\\1/' src/c; rm src/c.bak",
		"echo x >>src/c; git checkout -q src/c; sed -i s/2/y/ src/c", "sed -i s/2/x/ src/c; mv src/c src/d; echo y >src/c",
		"printf 'a\\tb\\n' >>src/c", "echo 'a\\tb' >>src/c", "{ echo x; echo y; } >src/new", "for n in 1 2; do echo x; done >>src/c",
		"sed -i s/2/x/ src/c; cotenant commit -m x --mine; sed -i s/x/y/ src/c", "touch src/new; cp -n b src/new2; echo x >>src/new2",
		"if false; then echo x >src/new; else echo y >src/new; fi", "if true; then echo x >src/new; else echo y >src/new; fi",
		"sed -i 's/2/x/w ../written' src/c", "./prettier --write src/c", "echo Own >>src/c && ./prettier -w src/c",
	} {
		d, a := oneAgent(t)
		d.Write("format", "#!/bin/sh\nsed -i 's/^/ /' src/c\n")
		d.Write("prettier", "#!/bin/sh\nsed -i 's/^/- /; s/O/o/' src/c\n")
		call := a.begin(a.shellCall(command))
		d.Sh("test ! -e ../written")
		a.terminal().Sh(command)
		a.finish(call)
		a.terminal().Try("cotenant commit -m own --mine")
		if left := d.Sh("git status --short src"); left != "" {
			t.Errorf("%s: --mine left %s", command, left)
		}
	}
}

func TestASaveThatAnotherScriptOfOneProgramOverwritesHasVanished(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.during("npm test", "sed -i 4asaved src/c; echo first >made")
	if told := a.uses("Bash", payloadFields{"command": "npm test 2>&1 | tail"}, "echo second >made"); told != "" {
		t.Errorf("of a command that wrote its output again it was told: %s", told)
	}
	wantWords(t, a.uses("Bash", payloadFields{"command": "npm run generate"}, "seq 10 >src/c"), "--vanished src/c")
	d.Prints("cotenant backup restore --vanished >&2; grep saved src/c", "saved")
}

func TestTheHintAfterAnOverwriteBringsTheWorkBack(t *testing.T) {
	t.Parallel()
	hint := regexp.MustCompile(`(cotenant backup restore [^"\\]*)`)
	for name, c := range map[string]struct{ overwrite, want string }{
		"in the same place": {"echo mine >src/c", "saved"},
		"in another place":  {"seq 9 | sed s/9/mine/ >src/c", "saved mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, a := oneAgent(t)
			d.Sh("sed -i s/2/saved/ src/c")
			a.run(hint.FindString(a.uses("mcp__fs__write_file", payloadFields{"path": "src/c"}, c.overwrite)))
			d.Prints("grep -o 'saved\\|mine' src/c | xargs", c.want)
			d.Prints("cotenant status | grep -c vanished || true", "0")
		})
	}
}

func TestAPatchOverANeighboursLineIsDeniedAlsoIfChmodFollows(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("cotenant --as bob update src/c -- sed s/2/bob/")
	const patch = "apply_patch <<'E'\n*** Begin Patch\n*** Update File: src/c\n@@\n-bob\n+own\n*** End Patch\nE\n"
	a.denied(a.shellCall(patch+"chmod +x src/c"), "bob")
}
