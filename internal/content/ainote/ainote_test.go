package ainote

import (
	"strings"
	"testing"
)

func parsed(t *testing.T, text string) Note {
	t.Helper()
	note, err := Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return note
}

func TestAScriptIsNeitherAnAINorAPerson(t *testing.T) {
	var note Note
	for _, line := range []int{2, 3, 7} {
		note.Add("my file", line, Author{Writer: "nightly"})
	}
	text := note.Format("c0ffee")
	if !strings.HasPrefix(text, "---\n") || strings.Contains(text, "sessions") || strings.Contains(text, "humans") {
		t.Errorf("another tool would credit the script:\n%s", text)
	}
	if author, _ := parsed(t, text).At("my file", 7); author != (Author{Writer: "nightly"}) {
		t.Errorf("got %+v", author)
	}
}

func TestAnotherToolsRecordsAreWrittenAgainWhole(t *testing.T) {
	key := "s_" + shortHash("claude:one")
	theirs := parsed(t, "f\n  "+key+"::t_1 1\n  00000aa 2\n  00000000000000bb 3\n---\n"+
		`{"prompts":{"00000aa000000000":{"agent_id":{"tool":"amp","id":"old","model":"m"},"accepted_lines":4}},`+
		`"sessions":{"`+key+`":{"agent_id":{"tool":"claude","id":"one","model":"big"},"human_author":"Zoë <z@example.com>"}}}`)
	var note Note
	note.Add("f", 1, Author{Tool: "claude", Session: "one", Writer: "claude-one/sub"})
	for line := 1; line <= 3; line++ {
		author, _ := theirs.At("f", line)
		note.Add("f", line+10, author)
	}
	text := note.Format("c0ffee")
	for _, want := range []string{
		key + "::t_1 11", "00000aa000000000 12", "00000000000000bb 13", `"model":"big"`, "Zoë <z@", `"accepted_lines":4`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %s in\n%s", want, text)
		}
	}
	if author, _ := parsed(t, text).At("f", 1); author.Writer != "claude-one/sub" {
		t.Errorf("got %+v from\n%s", author, text)
	}
}
