package agents_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A script is what the model does in one conversation. The prompt names it.
type script struct {
	name  string
	steps []step
	next  int
	heard string // everything that the program has told it
}

func newScript(name string, steps ...step) *script {
	return &script{name: name, steps: steps}
}

func (s *script) prompt() string { return "Play script:" + s.name }

// A step is one answer of the model, or something that happens between two.
type step struct {
	calls     func(*program) []call
	meanwhile func()
	subagents []*script
	expected  []string // in what the program says next
}

func (s step) hears(texts ...string) step {
	s.expected = texts
	return s
}

// A call is one use of a tool. Its input is JSON, unless raw says that it is plain text.
type call struct {
	tool, input string
	raw         bool
}

func one(choose func(*program) call) step {
	return step{calls: func(p *program) []call { return []call{choose(p)} }}
}

func shell(command string) step { return one(func(p *program) call { return p.shell(command) }) }
func read(file string) step     { return one(func(p *program) call { return p.read(file) }) }
func write(file, text string) step {
	return one(func(p *program) call { return p.write(file, text) })
}

func edit(file, old, next string) step {
	return one(func(p *program) call { return p.edit(file, old, next) })
}
func use(c call) step          { return one(func(*program) call { return c }) }
func meanwhile(do func()) step { return step{meanwhile: do} }

// delegate starts subagents side by side.
func delegate(scripts ...*script) step {
	return step{subagents: scripts, calls: func(p *program) (calls []call) {
		for _, s := range scripts {
			calls = append(calls, p.subagent(s))
		}
		return calls
	}}
}

// A model serves scripts to one run of a program.
type model struct {
	t       testing.TB
	program *program
	scripts []*script // the session's own first
}

func (s *script) withSubagents() []*script {
	scripts := []*script{s}
	for _, step := range s.steps {
		scripts = append(scripts, step.subagents...)
	}
	return scripts
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked request
	encode := wireFor(r.URL.Path)
	if encode == nil || json.NewDecoder(r.Body).Decode(&asked) != nil {
		http.NotFound(w, r)
		return
	}
	events := encode(m.answer(asked))
	if strings.HasSuffix(r.URL.Path, ":generateContent") {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, events[0].data)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if event.name != "" {
			fmt.Fprintf(w, "event: %s\n", event.name)
		}
		fmt.Fprintf(w, "data: %s\n\n", event.data)
	}
}

// quotedTask is another writer's prompt, as cotenant tells of it.
var quotedTask = regexp.MustCompile(`task(?: of \S+)?: Play script:`)

// answer plays the next step. No call ends the turn, and also answers a program's side errands, such as finding a title.
func (m *model) answer(asked request) []call {
	all, latest := asked.told()
	prompts := quotedTask.ReplaceAllString(all, "")
	at := slices.IndexFunc(m.scripts, func(s *script) bool { return strings.Contains(prompts, s.prompt()) })
	if at < 0 || !asked.offersTools() {
		return nil
	}
	s := m.scripts[at]
	if s.next > len(s.steps) {
		return nil
	}
	if s.heard = all; s.next > 0 {
		m.t.Logf("%s heard: %.1500s", s.name, latest)
		for _, text := range s.steps[s.next-1].expected {
			if !strings.Contains(latest, text) {
				m.t.Errorf("%s did not hear %q after step %d", s.name, text, s.next)
			}
		}
	}
	for ; s.next < len(s.steps) && s.steps[s.next].meanwhile != nil; s.next++ {
		s.steps[s.next].meanwhile()
	}
	if s.next++; s.next > len(s.steps) {
		return nil
	}
	calls := s.steps[s.next-1].calls(m.program)
	m.t.Logf("%s calls: %v", s.name, calls)
	return calls
}

// A request has the conversation under the name that its wire format gives it.
type request struct {
	Messages, Input, Contents []json.RawMessage
	Tools                     []json.RawMessage
}

type turn struct{ Role, Type string }

func (r request) turns(yield func(turn, json.RawMessage) bool) {
	for _, raw := range slices.Concat(r.Messages, r.Input, r.Contents) {
		var t turn
		if json.Unmarshal(raw, &t) == nil && !yield(t, raw) {
			return
		}
	}
}

func (r request) offersTools() bool {
	for t := range r.turns {
		if t.Type == "additional_tools" {
			return true
		}
	}
	return len(r.Tools) > 0
}

// told returns the text that the program has sent: all of it, and what follows the model's last turn.
func (r request) told() (all, latest string) {
	for t, raw := range r.turns {
		if t.Role == "assistant" || t.Role == "model" || strings.HasSuffix(t.Type, "_call") {
			latest = ""
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(raw))
		for token, err := decoder.Token(); err == nil && t.Type != "additional_tools"; token, err = decoder.Token() {
			if text, isText := token.(string); isText {
				all, latest = all+" "+text, latest+" "+text
			}
		}
	}
	return all, latest
}
