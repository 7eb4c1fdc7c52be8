package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/text"
)

// maxPayload is far above what a tool call holds.
const maxPayload = 64 << 20

// A payload has the fields of all agents' hook inputs.
type payload struct {
	Event          string          `json:"hook_event_name"`
	Session        string          `json:"session_id"`
	Conversation   string          `json:"conversation_id"`
	Dir            string          `json:"cwd"`
	WorkspaceRoots []string        `json:"workspace_roots"`
	Source         string          `json:"source"`
	Prompt         string          `json:"prompt"`
	Subagent       string          `json:"agent_id"`
	Tool           string          `json:"tool_name"`
	CallID         string          `json:"tool_use_id"`
	RawInput       json.RawMessage `json:"tool_input"`
	Response       json.RawMessage `json:"tool_response"`
	ReviewOnly     bool            `json:"review_only"`
	Remote         bool            `json:"tool_target_is_remote"`
	CursorVersion  string          `json:"cursor_version"`
	Timestamp      json.RawMessage `json:"timestamp"`
	Transcript     json.RawMessage `json:"transcript_path"`
	input          toolInput
}

type toolInput struct {
	Command          string        `json:"command"`
	Dir              string        `json:"cwd"`
	WorkingDirectory string        `json:"working_directory"`
	DirPath          string        `json:"dir_path"`
	Workdir          string        `json:"workdir"`
	RunInBackground  bool          `json:"run_in_background"`
	IsBackground     bool          `json:"is_background"`
	File             string        `json:"file_path"`
	Notebook         string        `json:"notebook_path"`
	Path             string        `json:"path"`
	Content          *string       `json:"content"`
	Edits            []replacement `json:"edits"`
	replacement
}

type replacement struct {
	Old      *string `json:"old_string"`
	New      string  `json:"new_string"`
	All      bool    `json:"replace_all"`
	Multiple bool    `json:"allow_multiple"`
}

func readPayload(input io.Reader) (*payload, error) {
	raw, err := io.ReadAll(io.LimitReader(input, maxPayload+1))
	if err == nil && len(raw) > maxPayload {
		_, _ = io.Copy(io.Discard, io.LimitReader(input, 1<<30)) // so that the agent's write does not fail
		err = fmt.Errorf("the payload is larger than %d MiB", maxPayload>>20)
	}
	if err != nil {
		return nil, err
	}
	p := &payload{}
	// A field of another type than expected costs only that field.
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(bytes.TrimPrefix(raw, []byte(text.BOM)), p); err != nil && !errors.As(err, &mistyped) {
		return nil, fmt.Errorf("the payload is not JSON: %w", err)
	}
	var encoded string
	if json.Unmarshal(p.RawInput, &encoded) == nil {
		p.RawInput = []byte(encoded)
	}
	_ = json.Unmarshal(p.RawInput, &p.input) // most events have none
	return p, nil
}

// directory is where the agent stands.
func (p *payload) directory(fallback string) string {
	dir := p.Dir
	if dir == "" && len(p.WorkspaceRoots) > 0 {
		dir = p.WorkspaceRoots[0]
	}
	return disk.From(fallback, dir)
}

func (p *payload) file() string { return cmp.Or(p.input.File, p.input.Notebook, p.input.Path) }

// callID pairs a call's two events. Gemini sends no id, so its input has to serve.
func (p *payload) callID() string {
	return cmp.Or(p.CallID, p.Tool+" "+record.Name(p.input.Command+"\x00"+p.file()))
}

func (p *payload) failed() bool {
	var response struct {
		Error json.RawMessage `json:"error"`
	}
	return json.Unmarshal(p.Response, &response) == nil && len(response.Error) > 0 && string(response.Error) != "null"
}

// foresee returns what an edit tool should make of content, where its input says.
func (in toolInput) foresee(content []byte) ([]byte, bool) {
	if in.Content != nil {
		return []byte(*in.Content), true
	}
	edits := in.Edits
	if in.Old != nil {
		edits = []replacement{in.replacement}
	}
	for _, edit := range edits {
		if edit.Old == nil {
			return nil, false
		}
		old, next, count := *edit.Old, edit.New, 1
		if !bytes.Contains(content, []byte(old)) { // tools match and keep CRLF without showing it
			old, next = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(next, "\n", "\r\n")
		}
		if edit.All || edit.Multiple {
			count = -1
		}
		if !bytes.Contains(content, []byte(old)) || old == "" && len(content) > 0 {
			return nil, false
		}
		content = bytes.Replace(content, []byte(old), []byte(next), count)
	}
	return content, len(edits) > 0
}
