package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A browser is one tab of Chromium, driven through its DevTools protocol on a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	session  string
	sent     int
	requests []string // every address that the tab has asked for
	problems []string // exceptions, and what the content security policy blocked
}

func openBrowser(t *testing.T, d *testkit.Dir) *browser {
	testkit.Need(t, "chromium")
	theirInput, commands, err := os.Pipe()
	answers, theirOutput, answersErr := os.Pipe()
	if err != nil || answersErr != nil {
		t.Fatal(err, answersErr)
	}
	// Chromium keeps a socket in TMPDIR, whose path must be short.
	cmd := d.With("TMPDIR="+os.TempDir()).Command("chromium", "--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-gpu", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = theirInput.Close(), theirOutput.Close()
	t.Cleanup(func() { _ = commands.Close(); _ = cmd.Wait() }) // it ends with its input
	b := &browser{t: t, commands: commands, answers: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, target)).SessionID
	for _, domain := range []string{"Network", "Runtime", "Log"} {
		b.call(domain+".enable", "{}")
	}
	b.call("Emulation.setFocusEmulationEnabled", `{"enabled":true}`)
	b.resize(1280)
	return b
}

type answer struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value, Description string }
}

func (b *browser) call(method, parameters string) answer {
	b.t.Helper()
	b.sent++
	fmt.Fprintf(b.commands, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", b.sent, b.session, method, parameters)
	for {
		raw, err := b.answers.ReadString(0)
		var message struct {
			ID     int
			Method string
			Params struct{ Request struct{ URL string } }
			Result answer
			Error  struct{ Message string }
		}
		if err != nil || json.NewDecoder(strings.NewReader(raw)).Decode(&message) != nil || message.Error.Message != "" {
			b.t.Fatalf("%s: %v %s", method, err, raw)
		}
		switch {
		case message.ID == b.sent:
			return message.Result
		case message.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, message.Params.Request.URL)
		case message.Method == "Runtime.exceptionThrown" || strings.Contains(raw, `"source":"security"`):
			b.problems = append(b.problems, raw)
		}
	}
}

// eval returns an expression's value as text.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	quoted, _ := json.Marshal("(async () => String(await (" + expression + ")))()")
	result := b.call("Runtime.evaluate", fmt.Sprintf(`{"expression":%s,"awaitPromise":true}`, quoted)).Result
	return result.Value + result.Description
}

// await waits until an expression's value holds each text.
func (b *browser) await(expression string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		for began := time.Now(); !strings.Contains(b.eval(expression), text); time.Sleep(100 * time.Millisecond) {
			if time.Since(began) > 2*time.Minute {
				b.t.Fatalf("%s never held %q:\n%.3000s\n%s", expression, text, b.eval(expression), b.problems)
			}
		}
	}
}

func (b *browser) press(key string) {
	code := map[string]string{"Tab": "9", "Enter": `13,"text":"\r"`, "ArrowLeft": "37", "j": "74", "k": "75", "]": "221", "/": "191"}[key]
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", fmt.Sprintf(`{"type":%q,"key":%q,"windowsVirtualKeyCode":%s}`, kind, key, code))
	}
}

// tabTo presses Tab until the focus is on an element that matches a selector.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 100 {
		if b.press("Tab"); b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %s", selector)
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", fmt.Sprintf(`{"features":[{"name":"prefers-color-scheme","value":%q}]}`, scheme))
}

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", fmt.Sprintf(`{"width":%d,"height":860,"deviceScaleFactor":1,"mobile":false}`, width))
}

// is checks an expression's whole value.
func (b *browser) is(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Fatalf("%s\n got: %.3000q\nwant: %.3000q", expression, got, want)
	}
}

// settle waits until the page has drawn itself, and loaded all that it wants.
func (b *browser) settle() {
	b.t.Helper()
	const frames = `(async () => { for (let i = 0; i < 4; i++) { await new Promise(requestAnimationFrame); if (document.querySelector("[aria-busy=true]")) return false } return true })()`
	b.await(frames, "true")
}

// visit chooses a view by its address.
func (b *browser) visit(fragment string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("location.hash = %q", fragment))
	b.settle()
}

func (b *browser) reload() {
	b.eval("window.isOld = true")
	b.call("Page.reload", "{}")
	b.await(`!window.isOld && document.querySelector("main h1") !== null`, "true")
	b.settle()
}

// click presses the first element under a selector that holds a text.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.is(fmt.Sprintf(`[...document.querySelectorAll(%q)].find(node => node.textContent.includes(%q)).click()`, selector, text), "undefined")
	b.settle()
}

// open brings a file's diff into view.
func (b *browser) open(path string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q) !== null`, cardOf(path)), "true")
	b.eval(fmt.Sprintf(`(card => { card.scrollIntoView(); card.matches(".open") || card.firstChild.click() })(document.querySelector(%q))`, cardOf(path)))
	b.await(fmt.Sprintf(`document.querySelector(%q) !== null`, cardOf(path)+"[aria-busy=false] .diff"), "true")
}

func cardOf(path string) string { return fmt.Sprintf(".file[data-key=%q]", url.PathEscape(path)) }

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(node => node.innerText.replace(/\s+/g, " ").trim()).join("|")`, selector)
}

// command returns the first command under a selector that has a label.
func (b *browser) command(selector, label string) string {
	b.t.Helper()
	selector += fmt.Sprintf(" .action[data-key=%q] code", label)
	b.await(fmt.Sprintf("document.querySelector(%q) !== null", selector), "true")
	return b.eval(fmt.Sprintf("document.querySelector(%q).textContent", selector))
}
