package page

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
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
	tests := login.spawn("a7", "test-writer")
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

// fillDay brings the shop to ten agents, with a stack, a second overlap, and parked and vanished work.
func fillDay(d *testkit.Dir) {
	agent{d, "claude", "4f1c", "a7"}.send("PostToolUse", shellCall("go test ./auth"))
	d.Write("orders/order.go", "package orders\n\nconst retries = 3\n\ntype Order struct {\n\tID    string\n\tTotal int\n}\n\n"+
		"func (o Order) Charge(card Card) error {\n\treturn gateway.Charge(card, o.Total)\n}\n")
	d.Write("mail/send.go", "package mail\n\nfunc Send(to, body string) error {\n\tclient := dial(host, 10*time.Second)\n\treturn client.Send(to, body)\n}\n")
	d.Sh("cotenant commit -qm 'Take orders' orders/order.go mail/send.go; cotenant push --mine")
	coupons := prompt(d, "claude", "2a90", "Add coupons to orders")
	coupons.run(`cotenant branch coupons; sed -i '/Total int/a\\tOff   int' orders/order.go`)
	coupons.run("cotenant commit -m 'Store a coupon with its order' --mine")
	coupons.spawn("b3", "test-writer").run("echo 'package orders' >orders/coupon_test.go")
	coupons.spawn("c9", "docs-writer").run("echo '# Coupons' >docs/coupons.md")
	checkout := prompt(d, "codex", "71c8", "Take the coupon off at checkout, and retry a failed charge")
	checkout.run(`cotenant branch checkout --from coupons; sed -i 's/card, o.Total/card, o.Total-o.Off/' orders/order.go`)
	checkout.run("cotenant commit -m 'Charge the reduced total' --mine")
	checkout.run(`sed -i 's/retries = 3/retries = 5/' orders/order.go`)
	slow := prompt(d, "claude", "b6d4", "Find out why receipts time out")
	slow.run(`sed -i 's/10.time.Second/time.Minute/' mail/send.go; echo 'package mail' >mail/queue.go; echo 'package mail' >mail/queue_test.go`)
	secure := prompt(d, "codex", "c3e7", "Send mail over TLS")
	secure.run(`sed -i 's/dial(/dialTLS(/' mail/send.go`)
	theme := prompt(d, "claude", "88af", "Try a dark theme")
	theme.run("echo 'body { background: black }' >dark.css")
	theme.run("cotenant park dark-theme")
	theme.end()
	returns := prompt(d, "claude", "f310", "Write the returns policy")
	returns.run("echo 'Return it within 30 days.' >docs/returns.md")
	returns.end()
	d.Sh("rm mail/queue.go mail/queue_test.go")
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
			// The test's own directory is long, and says nothing.
			b.eval(`document.querySelectorAll(".place").forEach(({ firstChild: text }) => text.data = text.data.replace(/^(-C )?.*/s, "$1/src/shop "))`)
			if err := os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)), b.call("Page.captureScreenshot", "{}").Data, 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func TestThePageShowsADayInLightAndDarkAndByKeyboard(t *testing.T) {
	t.Parallel()
	d := busyShop(t)
	b, _ := show(t, d)
	b.await("document.title", "1 overlap, 1 to ship · shop · cotenant")
	b.is(textOf("aside .line:first-child"), "claude-4f1c working|/a7 working|claude-d07a waiting|claude-e55b finished|codex-9b2e working")
	b.is(textOf(".version"), "Committed const maxItems = 20|claude-d07a Fix the total when an item is ordered twice const maxItems = 50|"+
		"codex-9b2e on disk Let visitors search the catalogue const maxItems = 100")
	const heights = `new Set([...document.querySelectorAll(".version .text")].map(line => line.offsetTop)).size`
	b.resize(700)
	b.is(heights, "3")
	b.resize(1280)
	b.is(heights, "1")
	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(15, 18, 22)"} {
		b.prefer(scheme)
		b.await("getComputedStyle(document.body).backgroundColor", background)
	}

	b.tabTo("aside a[data-key='claude-4f1c']")
	b.press("Enter")
	b.await(textOf(".added"), "committed + const lifetime = 12 * time.Hour", "uncommitted + return Session{User: user, Cart: loadCart(user)}")
	b.await(textOf(".summary"), "origin/main login 1 commit", "Route the login page", "claude-4f1c/a7")
	b.is("location.hash", "#writer=claude-4f1c")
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

	b.visit("#activity")
	b.await(textOf(".lane .name"), "unknown|claude-4f1c|claude-4f1c/a7|claude-d07a")
	b.tabTo(".track button")
	b.press("ArrowLeft")
	b.await(textOf("#moment"), "claude-e55b commit Name the currency")

	fillDay(d)
	b.await("document.title", "2 files vanished, 2 overlaps, 2 to ship, 1 abandoned")
	b.await(textOf("aside"), "claude-f310")
	for name, address := range map[string]string{
		"needs": "#needs", "writer": "#writer=codex-71c8", "changes": "#changes", "activity": "#activity", "writers": "#writers",
	} {
		b.visit(address)
		b.eval("(document.activeElement.blur(), scrollTo(0, 0))")
		photograph(b, name)
	}
}
