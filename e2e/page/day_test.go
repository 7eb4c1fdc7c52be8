package page

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "save each view, in light and dark, wide and narrow, in this directory")

// busyShop is a small project in which agents and an editor are at work. Its path needs quoting.
func busyShop(t *testing.T) *testkit.Dir {
	d := testkit.Sandbox(t).In("../it's $mine/shop")
	d.Write("cart.go", "package shop\n\nconst maxItems = 20\n\nfunc Total(items []Item) (sum int) {\n\tfor _, item := range items {\n\t\tsum += item.Price\n\t}\n\treturn sum\n}\n")
	d.Write("server.go", "package shop\n\nfunc routes() {\n\thandle(\"/\", home)\n\thandle(\"/cart\", cart)\n\thandle(\"/help\", help)\n}\n")
	d.Write("auth/session.go", "package auth\n\nconst lifetime = 30 * time.Minute\n\nfunc Start(user User) Session {\n\treturn Session{User: user}\n}\n")
	d.Write("README.md", "# Shop\n")
	d.Write("docs/prices.md", "Prices are in dollars.\n")
	d.Sh("git init -q; git add .; git commit -qm 'Start the shop'")
	d.Remote()
	login := prompt(d, "claude", "4f1c", "Add a login page, and keep the cart across sessions")
	login.run(`cotenant branch login; sed -i '/"\/", home/a\\thandle("/login", login)' server.go; sed -i 's/30 . time.Minute/12 * time.Hour/' auth/session.go`)
	login.run("cotenant commit -m 'Route the login page' --mine")
	login.run(`sed -i 's/{User: user}/{User: user, Cart: loadCart(user)}/' auth/session.go`)
	tests := login.spawn("a7")
	tests.run("echo 'package auth' >auth/session_test.go")
	search := prompt(d, "codex", "9b2e", "Let visitors search the catalogue")
	search.run(`sed -i '/"\/help"/a\\thandle("/search", search)' server.go`)
	totals := prompt(d, "claude", "d07a", "Fix the total when an item is ordered twice")
	totals.run(`sed -i 's/item.Price/item.Price * item.Count/; s/= 20/= 50/' cart.go`)
	totals.send("Stop", `"stop_hook_active":false`)
	search.run("echo 'A draft.' >search.md")
	search.run("cotenant discard search.md")
	search.run(`sed -i 's/= 50/= 100/' cart.go`)
	prices := prompt(d, "claude", "e55b", "Say which currency prices are in")
	prices.run("cotenant branch currency; sed -i 's/dollars/euros/' docs/prices.md")
	prices.run("cotenant commit -m 'Name the currency' --mine")
	prices.end()
	d.Sh("echo 'Run it with go run.' >>README.md")
	tests.send("PreToolUse", shellCall("go test ./auth"))
	return d
}

// photograph checks that a view fits a wide and a narrow window.
func photograph(b *browser, name string) {
	for _, width := range []int{700, 1280} {
		b.resize(width)
		b.settle()
		b.is("document.documentElement.scrollWidth", fmt.Sprint(width))
		if *screenshots == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			b.eval(`document.querySelectorAll(".place").forEach(node => node.firstChild.data = "-C /src/shop ")`) // for the test's own directory
			if err := os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)), b.call("Page.captureScreenshot", "{}").Data, 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func TestThePageShowsADayInLightAndDarkAndByKeyboard(t *testing.T) {
	t.Parallel()
	b, _ := show(t, busyShop(t))
	b.is("document.title", "1 overlap, 1 to ship · shop · cotenant")
	b.is(textOf("aside .line:first-child"), "claude-4f1c working|/a7 working|claude-d07a waiting|claude-e55b finished|codex-9b2e working")
	b.is(textOf(".version"), "Committed const maxItems = 20|claude-d07a const maxItems = 50|codex-9b2e on disk const maxItems = 100")
	b.is(`new Set([...document.querySelectorAll(".version")].map(side => side.offsetTop)).size`, "1")
	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(15, 18, 22)"} {
		b.prefer(scheme)
		b.await("getComputedStyle(document.body).backgroundColor", background)
	}
	photograph(b, "needs")

	b.tabTo("aside a[data-key='claude-4f1c']")
	b.press("Enter")
	b.await(textOf(".added"), "committed + const lifetime = 12 * time.Hour", "uncommitted + return Session{User: user, Cart: loadCart(user)}")
	b.await(textOf(".summary"), "origin/main login 1 commit", "Route the login page", "claude-4f1c/a7")
	b.is("location.hash", "#writer=claude-4f1c")
	photograph(b, "writer")
	b.press("j")
	b.press("j")
	b.press("Enter")
	b.await(textOf(".file:not(.open)"), "server.go")
	b.press("]")
	b.await(textOf(".file"), "auth/session_test.go added", "+ package auth")

	b.visit("#changes")
	b.open("server.go")
	b.is(textOf(cardOf("server.go")+" .added"), `claude-4f1c · on login + handle("/login", login)|codex-9b2e + handle("/search", search)`)
	b.await(textOf(cardOf("README.md")), "unknown", "+ Run it")
	b.eval("scrollTo(0, 0)")
	photograph(b, "changes")

	b.visit("#activity")
	b.await(textOf(".lane .name"), "unknown|claude-4f1c|claude-4f1c/a7|claude-d07a")
	b.tabTo(".track button")
	b.press("ArrowLeft")
	b.await(textOf("#moment"), "claude-e55b commit Name the currency")
	photograph(b, "activity")
	b.visit("#writers")
	photograph(b, "writers")
}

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
	b.tabTo(".vanished .action[data-key=Restore] button")
	b.press("Enter")
	b.await(textOf(".vanished .action[data-key=Restore] button"), "ed")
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
	scratch := d.Sh("cotenant pull --resolve")
	d.Edit("ann", "./-b", "echo left >./-b")
	ended := prompt(d, "claude", "one", "Work")
	ended.run("echo new >c")
	ended.end()
	b, _ := show(t, d)
	b.is(textOf(".group > h2"), "Conflicts1|Finished, and not shipped1|Abandoned1")
	paste(d, b.command(".abandoned", "Discard"))
	paste(d, b.command(".finished", "Discard"))
	d.Prints("git status --short", "")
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
