package page

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestThePagesCommandsWorkFromAnywhereAndTouchNothingElse(t *testing.T) {
	t.Parallel()
	d := busyShop(t).With("SHELL=/bin/sh", "GIT_EDITOR=echo From the page >")
	b, _ := show(t, d)
	const others = "cat README.md server.go auth/*"
	untouched := d.Sh(others)

	paste(d, b.command(".overlap", "Keep claude-d07a"))
	d.Prints("grep -c -e '= 50' -e item.Count cart.go", "2")
	paste(d, b.command(".finished", "Push"))
	d.Prints("git -C ../origin.git log --format=%s currency", "Name the currency\nStart the shop")
	b.await(textOf("main"), "Nothing needs you")
	b.await(textOf("aside a[data-key='claude-e55b']"), "finished", "pushed")

	b.visit("#writer=claude-d07a")
	if got := paste(d, "echo 'cat README.md cart.go' | "+b.command("main", "Try in a shell")); !strings.Contains(got, "# Shop\npackage") || !strings.Contains(got, "item.Count") {
		t.Errorf("its private tree holds %s", got)
	}
	d.Prints("cotenant diff --writer claude-d07a --all", strings.TrimSuffix(paste(d, b.command("main", "Print the patch")), "\n"))
	commit, push := b.command("main", "Commit"), b.command("main", "Push")
	paste(d, commit+"; "+push)
	d.Prints("git -C ../origin.git show --format=%s --name-only main", "From the page\n\ncart.go")
	d.Prints(others, untouched)

	b.visit("#writer=codex-9b2e")
	paste(d, b.command("main", "Park"))
	d.Prints("grep -c -e search -e login server.go", "1")
	b.visit("#needs")
	if got := paste(d, b.command(".abandoned", "See it")); !strings.Contains(got, `+	handle("/search"`) {
		t.Errorf("the parked work is %s", got)
	}
	paste(d, b.command(".abandoned", "Take it up"))
	d.Prints(others, untouched)

	d.Sh("rm auth/session_test.go")
	b.await(textOf("#alerts"), "1 file vanished")
	b.await("document.title", "1 file vanished")
	b.eval("navigator.clipboard.writeText = async text => window.copied = text")
	b.tabTo(".vanished .action[data-key=Restore] button")
	b.press("Enter")
	b.await("window.copied", b.command(".vanished", "Restore"))
	paste(d, b.command(".vanished", "Preview")+"; "+b.command(".vanished", "Restore"))
	d.Prints(others, untouched)

	b.visit("#writer=claude-4f1c%2Fa7")
	paste(d, b.command("main", "Discard"))
	d.Prints("ls auth; grep -c loadCart auth/session.go", "session.go\n1")
	b.visit("#activity")
	b.await(textOf(".copy"), "search.md before a discard")
	paste(d, b.eval(`[...document.querySelectorAll(".copy code")].find(code => code.innerText.includes("search.md")).textContent`))
	d.Prints("cat search.md", "A draft.")
}

func TestThePageLeadsThroughConflictsAndAbandonedWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).With("GIT_EDITOR=true")
	d.Write(".cotenant.toml", "[live]\nidle = \"1ms\"\n")
	d.Sh("git add .; git commit -qm settings")
	d.Remote().Sh("echo theirs >a; git commit -qam theirs; git push -q")
	d.Sh("echo ours >a; git commit -qam ours")
	d.As("ann").Sh("cotenant pull --resolve")
	d.Edit("ann", "./-b", "echo left >./-b")
	ended := prompt(d, "claude", "one", "Work")
	ended.run("echo new >c")
	ended.end()
	b, _ := show(t, d)
	b.is(textOf(".group > h2"), "Conflicts1|Finished, and not shipped1|Abandoned1")
	paste(d, b.command(".conflict", "Give up"))
	d.Prints("cat a ./-b c", "ours\nleft\nnew")
	b.await(`document.querySelector(".conflict") === null`, "true")
	paste(d, b.command(".abandoned", "Discard"))
	paste(d, b.command(".finished", "Discard"))
	d.Prints("git status --short", "")
	scratch := d.As("ann").Sh("cotenant pull --resolve")
	if got := paste(d, b.command(".conflict", "See the conflict")); !strings.Contains(got, "<<<<<<<") {
		t.Errorf("the conflict is %s", got)
	}
	d.Run("both\n", "tee", scratch+"/a").Exits(0)
	paste(d, b.command(".conflict", "Finish"))
	d.Prints("cat a", "both")

	d.Sh("git checkout -qb other; echo other >b; git commit -qam other; git checkout -q main; echo main >b; git commit -qam main; ! git merge other")
	b.await(textOf(".conflict h3"), "b|git merge")
	b.click(".conflict a", "See the file")
	b.await(textOf(".added"), "<<<<<<< HEAD", "other")
	b.visit("#needs")
	d.Write("b", "merged\n")
	paste(d, b.command(".conflict", "Mark it settled")+"; "+b.command(".conflict", "Finish"))
	d.Prints("git show HEAD:b", "merged")
}

func TestThePageSettlesWhatIsLeftOfADay(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).With("GIT_EDITOR=echo From the page >")
	d.Sh("seq 70 >long; git add .; git commit -qm long")
	other := d.Remote()
	merged := prompt(d, "claude", "merged", "Work")
	merged.run("cotenant branch topic; echo new >c")
	merged.run("cotenant commit -m topic c; cotenant push")
	merged.end()
	other.Sh("git fetch -q; git merge -q --no-ff --no-edit origin/topic; git push -q")
	d.Sh("git fetch -q")
	d.Edit("ann", "long", "sed -i 's/$/ ann/' long")
	d.Edit("bob", "long", "sed -i 's/$/ bob/' long")
	d.Edit("cy", "", "sed -i 's/^/  /' a; echo generated >>b")
	d.Edit("dee", "draft", "echo first >draft")
	d.Edit("eve", "notes", "echo kept >notes")
	d.Sh("rm draft notes")
	b, _ := show(t, d)
	const others = "cat a b c long"
	untouched := d.Sh(others)

	if got := paste(d, b.command(".overlap", "Decide in a terminal")); !strings.Contains(got, "70 ann bob") {
		t.Errorf("the whole overlap is %s", got)
	}
	paste(d, b.command(".vanished", "It was meant"))
	if lost := testkit.JSON[provenance.Tree](d, "cotenant status --json").Vanished; len(lost) != 1 || lost[0].Path != "notes" {
		t.Errorf("only dee's loss was dismissed, and these are left: %+v", lost)
	}

	b.visit("#writer=cy")
	paste(d, b.command("main", "Commit, with likely"))
	d.Prints("git show --format=%s --name-only", "From the page\n\na")
	paste(d, b.command("main", "Commit, if not your saves"))
	d.Prints("git show --format=%s --name-only", "From the page\n\nb")

	b.visit("#writer=claude-merged")
	d.Write("../stand-in/claude", "#!/bin/sh\necho \"$@\"; cat c\n")
	d.Sh("chmod +x ../stand-in/claude")
	if got := paste(d, "PATH="+text.Quote(d.Path+"/../stand-in")+":$PATH; "+b.command("main", "Resume its session")); got != "--resume merged\nnew\n" {
		t.Errorf("the agent program said %q", got)
	}
	paste(d, b.command("main", "Pull the merge"))
	d.Prints("git show HEAD:c", "new")

	d.Edit("fay", "plan", "echo first >plan")
	d.As("fay").Sh("cotenant discard plan")
	d.Sh("echo second >plan")
	b.visit("#activity")
	b.await(textOf(".copy .path"), "plan")
	paste(d, b.eval(`[...document.querySelectorAll(".copy [data-key='Replace the file'] code")].find(code => code.innerText.includes(" plan ")).textContent`))
	d.Prints("cat plan", "first")
	d.Prints(others, untouched)
}
