// Package page tests cotenant ui: its server over HTTP, and its page in Chromium.
package page

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "save light.png and dark.png in this directory")

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// serve starts cotenant ui. It returns the address, and a way to stop it.
func serve(t *testing.T, d *testkit.Dir) (address *url.URL, stop func()) {
	cmd := d.Command("cotenant", "ui")
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	first, _ := bufio.NewReader(output).ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(first))
	if err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("the first line is %q", first)
	}
	return address, func() {
		if _ = cmd.Process.Signal(os.Interrupt); cmd.Wait() != nil {
			t.Errorf("an interrupt should end it quietly, not with %s", cmd.ProcessState)
		}
	}
}

func TestTheServerAnswersOnlyReadsWithItsTokenAndHost(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	address, stop := serve(t, d)
	token := "?" + address.RawQuery
	for _, test := range []struct {
		method, path, host string
		want               int
	}{
		{"GET", "/" + token, "", 200}, {"GET", "/view" + token, "localhost:" + address.Port(), 200}, {"GET", "/view" + token + "&open=../home/.gitconfig", "", 200},
		{"GET", "/", "", 403}, {"GET", "/view", "", 403}, {"GET", "/view?token=", "", 403}, {"GET", "/view" + token + "x", "", 403},
		{"GET", "/view" + token, "example.com:" + address.Port(), 403}, {"POST", "/view" + token, "", 405}, {"GET", "/a" + token, "", 404},
	} {
		request, _ := http.NewRequest(test.method, "http://"+address.Host+test.path, nil)
		request.Host = test.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("%+v: got %d", test, response.StatusCode)
		}
	}
	d.Try("cotenant ui --port "+address.Port()).Exits(1).Says("cannot serve", "free port")
	d.Try("cotenant ui --port 70000").Exits(2)
	d.In("../home").Try("cotenant ui").Exits(1).Says("not a git repository")
	stop()
}

// agent returns a way to run shell commands as a Claude Code session or the like, after giving it a prompt.
func agent(d *testkit.Dir, kind, session, prompt string) func(command string) {
	send := func(event, rest string) {
		d.Run(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"transcript_path":"","cwd":%q,%s}`, event, session, d.Path, rest), "cotenant", "hook", kind).Exits(0)
	}
	send("UserPromptSubmit", fmt.Sprintf(`"prompt":%q`, prompt))
	return func(command string) {
		call := fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"1","tool_input":{"command":%q}`, command)
		send("PreToolUse", call)
		d.With(map[string]string{"claude": "CLAUDE_CODE_SESSION_ID=", "codex": "CODEX_SESSION_ID="}[kind] + session).Sh(command)
		send("PostToolUse", call)
	}
}

// busyShop is a small project in which three agents and an editor are at work.
func busyShop(t *testing.T) *testkit.Dir {
	d := testkit.Sandbox(t).In("../shop")
	d.Write("cart.go", "package shop\n\nconst maxItems = 20\n\nfunc Total(items []Item) (sum int) {\n\tfor _, item := range items {\n\t\tsum += item.Price\n\t}\n\treturn sum\n}\n")
	d.Write("server.go", "package shop\n\nfunc routes() {\n\thandle(\"/\", home)\n\thandle(\"/cart\", cart)\n\thandle(\"/help\", help)\n}\n")
	d.Write("README.md", "# Shop\n")
	d.Sh("git init -q; git add .; git commit -qm 'Start the shop'")
	login := agent(d, "claude", "4f1c", "Add a login page, and keep the cart across sessions")
	search := agent(d, "codex", "9b2e", "Let visitors search the catalogue")
	login("cotenant branch login")
	login(`sed -i '/"\/", home/a\\thandle("/login", login)' server.go`)
	search(`sed -i '/"\/help"/a\\thandle("/search", search)' server.go`)
	login("cotenant commit -m 'Route the login page' --mine")
	totals := agent(d, "claude", "d07a", "Fix the total when an item is ordered twice")
	totals(`sed -i 's/item.Price/item.Price * item.Count/; s/= 20/= 50/' cart.go`)
	search("echo 'A draft.' >search.md")
	search("cotenant discard search.md")
	search(`sed -i 's/= 50/= 100/' cart.go`)
	d.Sh("echo 'Run it with go run.' >>README.md")
	return d
}

func show(t *testing.T, d *testkit.Dir) (b *browser, address *url.URL, stop func()) {
	b = openBrowser(t, d)
	address, stop = serve(t, d)
	b.call("Page.navigate", fmt.Sprintf(`{"url":%q}`, address))
	b.await(textOf("#connection"), "Live")
	return b, address, stop
}

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(node => node.innerText.replace(/\s+/g, " ").trim()).join("|")`, selector)
}

func TestThePageShowsTheTreeInLightAndDark(t *testing.T) {
	t.Parallel()
	b, address, _ := show(t, busyShop(t))
	b.await(textOf("#writers .row"), "claude-4f1c on login", "Add a login page", "codex-9b2e 2 files")
	b.await(textOf("#changes tr.changed"), `claude-4f1c 5 + handle("/login", login)|codex-9b2e 8 + handle("/search", search)`, "unknown 2 + Run it", "claude-d07a − sum += item.Price|")
	b.await(textOf(".sides > div"), "-const maxItems = 20 +const maxItems = 50", "|codex-9b2e", "-const maxItems = 50 +const maxItems = 100")
	b.await(textOf(".lane .name"), "unknown|claude-4f1c|claude-d07a|codex-9b2e")
	b.await(textOf("#restore code"), "cotenant backup restore search.md ")
	if tops := b.eval(`new Set([...document.querySelectorAll(".sides > div")].map(side => side.offsetTop)).size`); tops != "1" {
		t.Error("a collision's sides are not side by side")
	}
	if colours := b.eval(`new Set([...document.querySelectorAll("#changes tr.changed.owned")].map(row => getComputedStyle(row).backgroundColor)).size`); colours != "3" {
		t.Errorf("three writers' lines have %s colours", colours)
	}
	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(15, 18, 22)"} {
		b.prefer(scheme)
		if b.await("getComputedStyle(document.body).backgroundColor", background); *screenshots != "" {
			if err := os.WriteFile(filepath.Join(*screenshots, scheme+".png"), b.call("Page.captureScreenshot", "{}").Data, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, request := range b.requests {
		if !strings.HasPrefix(request, "http://"+address.Host+"/") && request != "data:," {
			t.Errorf("the page asked for %s", request)
		}
	}
	if len(b.problems) > 0 || len(b.requests) < 2 {
		t.Errorf("%d requests, and these problems: %s", len(b.requests), b.problems)
	}
}

func TestThePageFollowsTheTreeAndTheKeyboard(t *testing.T) {
	t.Parallel()
	d := busyShop(t)
	b, _, stop := show(t, d)
	b.tabTo(".track button")
	b.press("ArrowLeft")
	b.await(textOf("#moment"), "codex-9b2e shell cart.go", "task: Let visitors search")
	b.tabTo("summary[data-key='README.md']")
	b.press("Enter")

	d.Sh("for i in $(seq 40); do echo text $i >z$i; done")
	b.await(textOf("#changes summary"), "z9")
	b.await("[document.activeElement.dataset.key, document.activeElement.parentNode.open]", "README.md,false")
	b.tabTo("summary[data-key='z9']")
	b.press("Enter")
	b.await(textOf("#changes details:last-of-type"), "+ text 9")

	d.Sh("rm z*; git reset -q --hard")
	b.await(textOf("#alerts"), "Work vanished", "cart.go")
	b.tabTo("#alerts button")
	b.press("Enter")
	b.await("getSelection()", "cotenant backup restore --vanished")
	d.Sh(b.eval("getSelection()"))
	b.await(textOf("#changes"), "maxItems = 100")
	d.Sh(b.eval(`[...document.querySelectorAll("#restore code")].find(code => code.innerText.includes("search.md")).innerText`))
	d.Prints("cat search.md", "A draft.")

	d.Write(".cotenant.toml", "[half")
	b.await(textOf("#connection"), "Not live: .cotenant.toml, line 1")
	stop()
	b.await(textOf("#connection"), "has stopped")
}

func TestThePageShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=alert(1)><b>bold"
	d := testkit.Repo(t)
	agent(d, "claude", "one", "see "+markup)("true")
	d.Write("../content", markup+"\n")
	d.Run("", "cotenant", "--as", "<b>ann", "run", markup, "--", "cp", "../content", markup).Exits(0)
	d.Sh("printf 'a\\0' >binary; chmod +x a; rm b; ln -s a link; git init -q nested")
	b, _, _ := show(t, d)
	b.await(textOf("#writers"), "see "+markup, "<b>ann")
	b.await(textOf("#changes"), markup+" <b>ann", "+ "+markup, "mode 100755", "− b3", "nested")
	if found := b.eval(`document.querySelectorAll("img, b").length`); found != "0" || len(b.problems) > 0 {
		t.Errorf("%s elements came from the tree: %s", found, b.problems)
	}
}
