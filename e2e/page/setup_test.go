// Package page tests cotenant ui: its server over HTTP, and its page in Chromium.
package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// A server is a running cotenant ui.
type server struct {
	t       *testing.T
	address *url.URL
	cmd     *exec.Cmd
}

func serve(t *testing.T, d *testkit.Dir) server {
	cmd := d.Command("cotenant", "ui")
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	first, _ := bufio.NewReader(output).ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(first))
	if err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("the first line is %q", first)
	}
	return server{t, address, cmd}
}

func (s server) stop() {
	if _ = s.cmd.Process.Signal(os.Interrupt); s.cmd.Wait() != nil {
		s.t.Errorf("an interrupt should end it quietly, not with %s", s.cmd.ProcessState)
	}
}

// get decodes the answer to a path, and to a query that begins with &.
func get[T any](s server, path, query string) (answer T) {
	s.t.Helper()
	response, err := http.Get("http://" + s.address.Host + path + "?" + s.address.RawQuery + query)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s%s: %s, %v", path, query, response.Status, err)
	}
	return answer
}

// show opens the page. When the test ends, it must have thrown nothing and loaded nothing from elsewhere.
func show(t *testing.T, d *testkit.Dir) (*browser, server) {
	b, s := openBrowser(t, d), serve(t, d)
	b.call("Page.navigate", fmt.Sprintf(`{"url":%q}`, s.address))
	b.await(textOf("#connection"), "Live")
	t.Cleanup(func() {
		for _, request := range b.requests {
			if !strings.HasPrefix(request, "http://"+s.address.Host+"/") && !strings.HasPrefix(request, "data:") {
				t.Errorf("the page asked for %s", request)
			}
		}
		if len(b.problems) > 0 || len(b.requests) < 2 {
			t.Errorf("%d requests, and these problems: %s", len(b.requests), b.problems)
		}
	})
	return b, s
}

// An agent is a Claude Code session or the like, or one of its subagents.
type agent struct {
	d                       *testkit.Dir
	kind, session, subagent string
}

func prompt(d *testkit.Dir, kind, session, text string) agent {
	a := agent{d: d, kind: kind, session: session}
	a.send("UserPromptSubmit", fmt.Sprintf(`"prompt":%q`, text))
	return a
}

func (a agent) send(event, rest string) {
	if a.subagent != "" {
		rest += fmt.Sprintf(`,"agent_id":%q`, a.subagent)
	}
	a.d.Run(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"transcript_path":"","cwd":%q,%s}`, event, a.session, a.d.Path, rest), "cotenant", "hook", a.kind).Exits(0)
}

func (a agent) spawn(id, role string) agent {
	a.subagent = id
	a.send("SubagentStart", fmt.Sprintf(`"agent_type":%q`, role))
	return a
}

func shellCall(command string) string {
	return fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"1","tool_input":{"command":%q}`, command)
}

func (a agent) run(command string) {
	a.send("PreToolUse", shellCall(command))
	a.d.With(map[string]string{"claude": "CLAUDE_CODE_SESSION_ID=", "codex": "CODEX_SESSION_ID="}[a.kind] + a.session).Sh(command)
	a.send("PostToolUse", shellCall(command))
}

func (a agent) end() { a.send("SessionEnd", `"reason":"exit"`) }

// paste runs one of the page's commands far from the tree.
func paste(d *testkit.Dir, command string) string {
	d.T.Helper()
	elsewhere := &testkit.Dir{T: d.T, Path: d.T.TempDir(), Env: d.Env}
	return elsewhere.Run("", "bash", "-ec", command).Exits(0).Stdout
}
