package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// offers is the part of a view that holds commands.
type offers struct {
	Needs []struct {
		Subject  string
		Actions  []provenance.Action
		Versions []struct{ Keep provenance.Action }
	}
	Writers []struct {
		Name, Version string
		Actions       []provenance.Action
	}
}

// lookOnce starts a server for one view, which spares the pause between two looks.
func lookOnce(t *testing.T, d *testkit.Dir) offers {
	s := serve(t, d)
	defer s.stop()
	return get[struct{ View offers }](s, "/view", "").View
}

func labelled(t *testing.T, actions []provenance.Action, label string) string {
	t.Helper()
	at := slices.IndexFunc(actions, func(action provenance.Action) bool { return action.Label == label })
	if at < 0 {
		t.Fatalf("%q is not among %+v", label, actions)
	}
	return actions[at].Command
}

func TestKeepingAVersionSettlesNoOtherOverlap(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("seq 3 >near; git add .; git commit -qm near")
	for _, name := range []string{"ann", "bob"} {
		d.Edit(name, "a", "echo "+name+" >a")
		d.Edit(name, "a:1", "echo "+name+" >a:1")
	}
	// The first overlap has no line on disk, so both lie at line 2.
	d.Edit("ann", "near", "printf '1\\nann\\n3\\n' >near")
	d.Edit("bob", "near", "printf '1\\n3\\n' >near")
	d.Edit("ann", "near", "printf '1\\nann too\\n' >near")
	d.Edit("cy", "near", "printf '1\\ncy\\n' >near")
	needs := lookOnce(t, d).Needs
	if len(needs) != 4 || needs[0].Subject != "a:1" || needs[2].Subject != "near:2" {
		t.Fatalf("the needs are %+v", needs)
	}
	paste(d, needs[0].Versions[1].Keep.Command)
	d.Prints("cat a a:1", "ann\nbob")
	paste(d, needs[2].Versions[1].Keep.Command)
	d.Prints("tail -n 1 near", "cy")
	paste(d, needs[3].Versions[2].Keep.Command)
	d.Prints("cotenant resolve near | grep -c ^near:", "1")
}

func TestAConflictOfAWritersBranchIsFinishedForThatWriter(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).With("GIT_EDITOR=true")
	d.Remote().Sh("echo theirs >a; git commit -qam theirs; git push -q")
	d.As("ann").Sh("cotenant branch topic")
	d.Edit("ann", "a", "echo ann >a")
	scratch := d.As("ann").Sh("cotenant commit -m ann a >&2; cotenant pull --resolve")
	d.Run("both\n", "tee", scratch+"/a").Exits(0)
	paste(d, labelled(t, lookOnce(t, d).Needs[0].Actions, "Finish"))
	d.Prints("git show topic:a", "both")
}

func TestAWriterFromElsewhereIsNotTakenForOneWithALongerName(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = [\"LOG.md\"]\n")
	d.Sh("git add .; git commit -qm settings")
	d.Remote()
	d.Sh("echo picked >c; git add c; git commit -qm picked -m 'Cotenant-Writer: ann'")
	d.Edit("anna", "a", "echo anna >a")
	d.As("anna").Sh("cotenant commit -m anna a")
	d.Edit("anna", "a", "echo more >>a")
	d.Sh(`echo claimed >b; echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) nna: changed b" >LOG.md`)

	s := serve(t, d)
	writers := get[struct{ View offers }](s, "/view", "").View.Writers
	if len(writers) != 3 || writers[0].Name != "ann" || writers[2].Name != "nna" || len(writers[2].Actions) > 0 {
		t.Fatalf("the writers are %+v", writers)
	}
	for name, want := range map[string]string{"ann": "c", "nna": ""} {
		var got string
		for _, file := range get[listing](s, "/work", "&writer="+name).Files {
			got += file.ID
		}
		if got != want {
			t.Errorf("the work of %s is in %q", name, got)
		}
	}
	paste(d, labelled(t, writers[0].Actions, "Push"))
	d.Prints("git log -1 --format=%s @{upstream}", "picked")
}

func TestNothingIsReadThroughALinkThatReplacedAFolder(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir dir ../outside; echo inside >dir/f; echo hunter2 >../outside/f; git add .; git commit -qm dir")
	d.Edit("ann", "dir/f", "echo ann >dir/f")
	d.Edit("bob", "dir/f", "echo bob >dir/f")
	d.Sh("rm -r dir; ln -s ../outside dir")
	s := serve(t, d)
	if all := readAll(s); strings.Contains(all, "hunter") || strings.Contains(all, `"problem"`) {
		t.Errorf("the server said: %s", all)
	}
	if rows := get[diffAnswer](s, "/diff", "&file=dir/f").Rows; len(rows) != 2 || rows[1].Parts[0] != "inside" {
		t.Errorf("the deletion has the rows %v", rows)
	}
}

func TestAPlainPushIsANewVersionOfAWritersWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.As("ann").Sh("cotenant branch topic; cotenant append a one; cotenant commit -m one a; cotenant append a two")
	before := lookOnce(t, d).Writers[0].Version
	d.Sh("git push -q origin topic")
	if lookOnce(t, d).Writers[0].Version == before {
		t.Error("the page would go on showing the branch as not pushed")
	}
}

func TestAPageThatAWriterStartedLeavesItsWarningOfASwitch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ann >a")
	d.Sh("git checkout -qb other")
	readAll(serve(t, d.As("ann")))
	d.As("ann").Try("cotenant commit -m ann a").Exits(3).Says("switched")
}

func TestACommandLeavesWhatItsCardDoesNotName(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).With("GIT_EDITOR=echo From the page >")
	d.Sh("seq 9 >./-n; git add .; git commit -qm dash")
	for _, name := range []string{"ann", "bob"} {
		d.Edit(name, "./-n", "sed -i '1s/.*/"+name+"/; 9s/.*/"+name+"/' ./-n")
		d.Edit(name, "lost-"+name, "echo lost >lost-"+name)
	}
	d.Sh("rm lost-*")
	d.Edit("cy", "b", "echo certain >>b")
	d.Edit("cy", "", "sed -i 's/^/  /' a")
	view := lookOnce(t, d)

	paste(d, labelled(t, view.Needs[0].Actions, "Restore"))
	d.Prints("echo lost-*", "lost-ann")
	paste(d, view.Needs[2].Versions[1].Keep.Command)
	d.Prints("sed -n '1p; 9p' ./-n", "ann\nbob")
	paste(d, labelled(t, view.Writers[2].Actions, "Commit"))
	d.Prints("git show --format= --name-only", "b")
}

func TestMarkingAConflictSettledStagesNoFileThatItsNameMatches(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`for side in one two; do git checkout -qb $side main; echo $side >'[ab]'; git add .; git commit -qm $side; done
		! git merge one; echo unrelated >>a`)
	paste(d, labelled(t, lookOnce(t, d).Needs[0].Actions, "Mark it settled"))
	d.Prints("git diff --name-only", "a")
}

func TestASubagentCannotBeMadeToPushOrParkItsSessionsBranch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	session := prompt(d, "claude", "one", "Work")
	session.run("cotenant branch topic")
	session.spawn("sub", "helper").run("echo sub >>a")
	actions := lookOnce(t, d).Writers[1].Actions
	labelled(t, actions, "Discard")
	if slices.ContainsFunc(actions, func(a provenance.Action) bool { return a.Label == "Push" || a.Label == "Park" }) {
		t.Errorf("the subagent has %+v", actions)
	}
}

func TestWorkThatAFinishedAgentMadeThroughAScriptNeedsThePerson(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("../codemod.sh", "echo codemod >>a\n")
	session := prompt(d, "claude", "one", "Work")
	session.run("sh ../codemod.sh")
	session.end()
	d.Sh("echo saved >>b")
	needs := lookOnce(t, d).Needs
	if len(needs) != 1 {
		t.Fatalf("the needs are %+v", needs)
	}
	if got := paste(d, "echo 'cat a b' | "+labelled(t, needs[0].Actions, "Try, with likely")); !strings.Contains(got, "codemod") || strings.Contains(got, "saved") {
		t.Errorf("it tried %q", got)
	}
	paste(d, labelled(t, needs[0].Actions, "Discard, if not your saves"))
	d.Prints("git diff --name-only", "b")
}

func TestThePersonCanShipABranchThatItHasTakenUp(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.Edit("ann", "a", "echo ann >>a")
	d.As("ann").Sh("cotenant park topic")
	paste(d, labelled(t, lookOnce(t, d).Needs[0].Actions, "Take it up"))
	writers := lookOnce(t, d).Writers
	actions := writers[len(writers)-1].Actions
	if got := paste(d, "echo 'cat a' | "+labelled(t, actions, "Try in a shell")); !strings.Contains(got, "ann") {
		t.Errorf("it tried %q", got)
	}
	paste(d, labelled(t, actions, "Push"))
	paste(d, labelled(t, actions, "Park"))
	d.Prints("git status --porcelain; git show origin/topic:a | tail -1", "ann")
}
