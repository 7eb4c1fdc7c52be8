package agents

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Of a payload over maxPayload only the small fields are kept, and nothing past maxRead is looked at.
const (
	maxPayload = 64 << 20
	maxRead    = 256 << 20
)

// A Payload is a hook's input, or an object within that input. Each field is decoded on demand,
// so that a field of an unexpected type does not spoil the others.
type Payload map[string]json.RawMessage

// ReadPayload reads a hook's standard input. Of one that is too large, too deep or damaged, it returns the fields that
// can be read, so that its call still gets the safety net.
func ReadPayload(input io.Reader) (Payload, error) {
	raw, err := io.ReadAll(io.LimitReader(input, maxRead))
	if err != nil {
		return nil, err
	}
	if len(raw) == maxRead {
		_, _ = io.Copy(io.Discard, io.LimitReader(input, 1<<30)) // so that the agent's write does not fail
	}
	raw = bytes.TrimPrefix(raw, []byte(text.BOM))
	var payload Payload
	var notAnObject *json.UnmarshalTypeError
	if len(raw) > maxPayload {
		err = fmt.Errorf("it is larger than %d MiB", maxPayload>>20)
	} else if err = json.Unmarshal(raw, &payload); err == nil || errors.As(err, &notAnObject) {
		return payload, nil
	}
	if payload = smallFields(raw); !payload.has("hook_event_name") {
		return nil, fmt.Errorf("the payload cannot be read: %w", err)
	}
	return payload, nil
}

// smallFields returns an object's fields as far as they parse, without those that are huge or nested too deeply.
func smallFields(raw []byte) Payload {
	const largestField, mostTokens = 1 << 20, 2_000_000
	fields, decoder := Payload{}, json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	name, start, depth := "", int64(0), 0 // start is 0 between two fields
	for range mostTokens {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if key, isText := token.(string); depth == 1 && start == 0 && isText {
			name, start = key, decoder.InputOffset()
		} else if depth == 1 && start != 0 {
			value := bytes.TrimLeft(raw[start:decoder.InputOffset()], ": \t\r\n")
			if start = 0; len(value) <= largestField && json.Valid(value) {
				fields[name] = value
			}
		}
	}
	return fields
}

// field returns a field, or the zero value if it is missing or of another type.
func field[T any](p Payload, name string) T {
	var value, none T
	if raw, found := p[name]; !found || json.Unmarshal(raw, &value) != nil {
		return none
	}
	return value
}

func (p Payload) text(name string) string { return field[string](p, name) }
func (p Payload) flag(name string) bool   { return field[bool](p, name) }
func (p Payload) has(name string) bool    { return p[name] != nil }

// toolInput returns a tool's arguments, which some agents send as JSON within a string.
func (p Payload) toolInput() Payload {
	if encoded := p.text("tool_input"); encoded != "" {
		p = Payload{"tool_input": []byte(encoded)}
	}
	return field[Payload](p, "tool_input")
}

// path returns the first of some fields that holds a path.
func (p Payload) path(names ...string) spelling.Path {
	for _, name := range names {
		if typed := p.text(name); typed != "" {
			return spelling.Of(typed)
		}
	}
	return spelling.Path{}
}

// decodeCommon reads the fields that the agents' formats share. It also returns the tool's arguments.
func decodeCommon(p Payload) (Event, Payload) {
	input, source := p.toolInput(), p.text("source")
	tool := Tool{
		Name: p.text("tool_name"), Command: input.text("command"), Background: input.flag("run_in_background"),
		File:    input.path("file_path", "notebook_path", "path"),
		Content: field[*string](input, "content"),
	}
	if input.has("notebook_path") {
		tool.Cell = &CellEdit{input.text("cell_id"), input.text("edit_mode"), input.text("new_source")}
	}
	edits := field[[]Payload](input, "edits")
	if input.has("old_string") {
		edits = []Payload{input}
	}
	for _, edit := range edits {
		tool.Replacements = append(tool.Replacements, Replacement{
			field[*string](edit, "old_string"), edit.text("new_string"), edit.flag("replace_all"),
		})
	}
	response := field[Payload](p, "tool_response")
	tool.Failed = response.has("error") && string(response["error"]) != "null"
	tool.Output = cmp.Or(p.text("error"), p.text("tool_response"), response.text("llmContent"))
	return Event{
		Name: p.text("hook_event_name"), Session: p.text("session_id"), Subagent: p.text("agent_id"),
		Dir: p.path("cwd"), Cleared: source == "clear", Shortened: source == "clear" || source == "compact",
		Prompt: cmp.Or(p.text("prompt"), p.text("agent_type")), Tool: tool,
	}, input
}

// quote returns a JSON string in ASCII, as a shell on Windows may pass the answer through its console's code page.
func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(string(quoted))) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}

// encodeNested is the answer of the agents that wrap it in hookSpecificOutput.
func encodeNested(event Event, answer Answer) (string, bool) {
	if answer.Denied {
		return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",` +
			`"permissionDecisionReason":` + quote(answer.Text) + `}}`, true
	}
	return `{"hookSpecificOutput":{"hookEventName":` + quote(event.Name) +
		`,"additionalContext":` + quote(answer.Text) + `}}`, true
}

// fingerprint pairs a call's two events for an agent that sends no id.
func (t Tool) fingerprint() string {
	texts := []string{t.Command, t.File.Text()}
	for _, argument := range t.Arguments {
		texts = append(texts, argument.Text)
	}
	slices.Sort(texts[2:]) // the two events need not list the fields in one order
	return fmt.Sprintf("%s %.12x", t.Name, sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}

// IsUnique reports whether the payload has an id or a time, so that no later event looks the same.
func (p Payload) IsUnique() bool { return p.text("tool_use_id") != "" || p.has("timestamp") }

// Digest returns a hash of the whole payload.
func (p Payload) Digest() string {
	encoded, _ := json.Marshal(p) // what was decoded from JSON always encodes
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}
