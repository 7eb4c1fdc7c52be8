package e2e

import "testing"

func TestLogAndBlameCallNoSaveAnAgents(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.during("npm test", "echo saved >>b")
	d.Try("cotenant log b").Says("may be the person's save")
	d.Prints("cotenant log --writer claude-one b | grep -c npm || true", "0")
	wantBlame(d, "b", "")
	d.Sh("git commit -qm saved b")
	wantBlame(d, "b", "")
}

func TestASaveThatItsCommandsWriterWipesHasVanished(t *testing.T) {
	t.Parallel()
	for name, wipe := range map[string]func(a *fakeAgent){
		"by a script":    func(a *fakeAgent) { a.during("./tidy", "git checkout -q src/c") },
		"after a rename": func(a *fakeAgent) { a.run("mv src lib"); a.run("rm -r lib") },
		"by a tool":      func(a *fakeAgent) { a.uses("mcp__fs__write", payloadFields{"path": "src/c"}, "seq 10 >src/c") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, a := oneAgent(t)
			a.during("npm test", "sed -i 4asaved src/c")
			wipe(a)
			d.Try("cotenant status").Says("vanished: work by an unknown writer")
			d.Prints("cotenant backup restore --vanished >&2; grep -rh --exclude-dir=.git saved .", "saved")
		})
	}
}

func TestASaveThatIsMovedOntoAnotherFileStaysInDoubt(t *testing.T) {
	t.Parallel()
	_, a := oneAgent(t)
	a.during("npm test", "echo saved >>b")
	a.run("mv b a")
	a.denied(a.shellCall("git checkout a"), "may be the person's")
}

func TestAnAgentAdoptsByName(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.during("npm test", "echo saved >>b")
	a.terminal().Try("cotenant adopt .").Exits(3).Says("cotenant adopt FILE")
	wantOwner(d, "b", "unknown likely maybe claude-one")
}
