package agents_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// An event is one server-sent event.
type event struct{ name, data string }

// wireFor returns the encoder of the API at a path, or nil. Without calls the model says "done".
func wireFor(path string) func([]call) []event {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropicWire
	case strings.HasSuffix(path, "/responses"):
		return responsesWire
	case strings.HasSuffix(path, "/chat/completions"):
		return chatWire
	case strings.HasSuffix(path, "enerateContent"):
		return geminiWire
	}
	return nil
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// object makes a JSON object of strings from names and values in turn.
func object(pairs ...string) string {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, quote(pair[0])+":"+quote(pair[1]))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// with adds a field, given as JSON, to an object.
func with(object, field string) string { return "{" + field + "," + object[1:] }

func newID(prefix string) string { return quote(prefix + "_" + rand.Text()) }

func typed(name, fields string) event { return event{name, `{"type":"` + name + `"` + fields + `}`} }

func anthropicWire(calls []call) []event {
	const usage = `"usage":{"input_tokens":1,"output_tokens":1}`
	events := []event{typed("message_start", `,"message":{"id":`+newID("msg")+`,"type":"message","role":"assistant","model":"scripted","content":[],`+usage+`}`)}
	block := func(index int, start, delta string) {
		at := fmt.Sprintf(`,"index":%d`, index)
		events = append(events, typed("content_block_start", at+`,"content_block":`+start), typed("content_block_delta", at+`,"delta":`+delta), typed("content_block_stop", at))
	}
	reason := "tool_use"
	for i, c := range calls {
		block(i, `{"type":"tool_use","id":`+newID("toolu")+`,"name":`+quote(c.tool)+`,"input":{}}`, object("type", "input_json_delta", "partial_json", c.input))
	}
	if len(calls) == 0 {
		reason = "end_turn"
		block(0, object("type", "text", "text", ""), object("type", "text_delta", "text", "done"))
	}
	return append(events, typed("message_delta", `,"delta":`+object("stop_reason", reason)+`,`+usage), typed("message_stop", ""))
}

func responsesWire(calls []call) []event {
	var items []string
	for _, c := range calls {
		namespace, tool, found := strings.Cut(c.tool, ".")
		if !found {
			tool = c.tool
		}
		item := object("type", "function_call", "name", tool, "arguments", c.input)
		if c.raw {
			item = object("type", "custom_tool_call", "name", tool, "input", c.input)
		}
		if found {
			item = with(item, `"namespace":`+quote(namespace))
		}
		items = append(items, with(item, `"call_id":`+newID("call")))
	}
	if len(calls) == 0 {
		items = []string{`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done","annotations":[]}]}`}
	}
	id := newID("resp")
	events := []event{typed("response.created", `,"response":{"id":`+id+`}`)}
	for i := range items {
		items[i] = with(items[i], `"status":"completed","id":`+newID("item"))
		events = append(events, typed("response.output_item.done", fmt.Sprintf(`,"output_index":%d,"item":%s`, i, items[i])))
	}
	return append(events, typed("response.completed", `,"response":{"id":`+id+`,"status":"completed","output":[`+strings.Join(items, ",")+`]}`))
}

func chatWire(calls []call) []event {
	var uses []string
	for i, c := range calls {
		uses = append(uses, fmt.Sprintf(`{"index":%d,"id":%s,"type":"function","function":%s}`, i, newID("call"), object("name", c.tool, "arguments", c.input)))
	}
	delta, reason := `"tool_calls":[`+strings.Join(uses, ",")+`]`, "tool_calls"
	if len(calls) == 0 {
		delta, reason = `"content":"done"`, "stop"
	}
	start := `{"id":` + newID("chat") + `,"object":"chat.completion.chunk","created":1,"model":"scripted","choices":[{"index":0,`
	return []event{
		{data: start + `"delta":{"role":"assistant",` + delta + `}}]}`},
		{data: start + `"delta":{},"finish_reason":"` + reason + `"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`},
		{data: "[DONE]"},
	}
}

func geminiWire(calls []call) []event {
	var parts []string
	for _, c := range calls {
		parts = append(parts, `{"functionCall":{"name":`+quote(c.tool)+`,"args":`+c.input+`}}`)
	}
	content := cmp.Or(strings.Join(parts, ","), object("text", "done"))
	return []event{{data: `{"candidates":[{"content":{"role":"model","parts":[` + content + `]},"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":2}}`}}
}
