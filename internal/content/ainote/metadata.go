package ainote

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// metadata is the JSON at a note's end. Its records stay encoded, as other tools put more in them than is read here.
type metadata struct {
	Schema   string                     `json:"schema_version"`
	Commit   string                     `json:"base_commit_sha"`
	Prompts  map[string]json.RawMessage `json:"prompts"` // the sessions of older notes
	Sessions map[string]json.RawMessage `json:"sessions,omitempty"`
	Humans   map[string]json.RawMessage `json:"humans,omitempty"`
	Cotenant *extension                 `json:"cotenant,omitempty"`
}

// An extension holds what the standard has no place for. Other tools pass over it.
type extension struct {
	// Scripts has, by path and writer, the lines of writers that are neither an AI nor a person.
	Scripts map[string]map[string]string `json:"scripts,omitempty"`
}

type agentID struct {
	Tool  string `json:"tool"`
	ID    string `json:"id"`
	Model string `json:"model"`
}

type session struct {
	Agent agentID `json:"agent_id"`
	// Attributes maps writerPrefix plus an entry's trace to the writer's name. The session's key cannot identify
	// a writer, because a session's subagents share that key.
	Attributes map[string]string `json:"custom_attributes,omitempty"`
}

type human struct {
	Author string `json:"author"`
}

const (
	writerPrefix  = "cotenant."
	sessionPrefix = "s_"
	humanPrefix   = "h_"
	// formerScriptTool is the tool under which earlier releases listed a script.
	formerScriptTool = "cotenant"
)

func newMetadata(commit string) metadata {
	return metadata{
		Schema: "authorship/3.0.0", Commit: commit, Cotenant: &extension{},
		Prompts: map[string]json.RawMessage{}, Sessions: map[string]json.RawMessage{}, Humans: map[string]json.RawMessage{},
	}
}

func (a Author) isScript() bool { return a.Tool == "" && a.Person == "" && a.key == "" }

// author looks an entry's key up. A record that cannot be read describes nobody.
func (m metadata) author(entry string) Author {
	var person human
	if record := m.Humans[entry]; json.Unmarshal(record, &person) == nil {
		return Author{Person: person.Author, key: entry, record: string(record)}
	}
	key, trace, _ := strings.Cut(entry, "::")
	record, found := m.Sessions[key]
	for _, whole := range slices.Sorted(maps.Keys(m.Prompts)) { // the oldest notes shorten the key
		if !found && key != "" && strings.HasPrefix(whole, key) {
			record, found, entry = m.Prompts[whole], true, whole
		}
	}
	var s session
	if json.Unmarshal(record, &s) != nil {
		return Author{key: entry}
	}
	author := Author{Tool: s.Agent.Tool, Session: s.Agent.ID, Writer: s.Attributes[writerPrefix+trace]}
	if author.Tool == formerScriptTool {
		return Author{Writer: author.Writer}
	}
	author.key, author.record = entry, string(record)
	return author
}

// list adds an author to the metadata, and returns the key for its entry.
func (m metadata) list(author Author) string {
	switch {
	case author.key != "":
		m.listAsRead(author)
		return author.key
	case author.Person != "":
		key := humanPrefix + shortHash(author.Person)
		m.Humans[key] = encode(human{author.Person})
		return key
	}
	key, trace := sessionPrefix+shortHash(author.Tool+":"+author.Session), "t_"+shortHash(author.Writer)
	fresh := session{agentID{author.Tool, author.Session, "unknown"}, map[string]string{writerPrefix + trace: author.Writer}}
	if listed, isListed := m.Sessions[key]; isListed {
		m.Sessions[key] = withAttributesOf(listed, encode(fresh))
	} else {
		m.Sessions[key] = encode(fresh)
	}
	return key + "::" + trace
}

func (m metadata) listAsRead(author Author) {
	key, _, _ := strings.Cut(author.key, "::")
	switch record := json.RawMessage(author.record); {
	case len(record) == 0:
	case strings.HasPrefix(key, humanPrefix):
		m.Humans[key] = record
	case strings.HasPrefix(key, sessionPrefix):
		m.Sessions[key] = withAttributesOf(record, m.Sessions[key])
	default:
		m.Prompts[key] = record
	}
}

// withAttributesOf returns a session's record with the custom attributes of another record added.
func withAttributesOf(record, other json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	var joined session
	// Decoding into a map adds to it.
	if json.Unmarshal(record, &fields) != nil || json.Unmarshal(record, &joined) != nil || fields == nil ||
		json.Unmarshal(other, &joined) != nil || len(joined.Attributes) == 0 {
		return record
	}
	fields["custom_attributes"] = encode(joined.Attributes)
	return encode(fields)
}

func (m metadata) addScript(path, writer, ranges string) {
	if m.Cotenant.Scripts == nil {
		m.Cotenant.Scripts = map[string]map[string]string{}
	}
	if m.Cotenant.Scripts[path] == nil {
		m.Cotenant.Scripts[path] = map[string]string{}
	}
	m.Cotenant.Scripts[path][writer] = joinRanges(m.Cotenant.Scripts[path][writer], ranges)
}

func shortHash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:14] }

func encode[T any](value T) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it holds only strings, and JSON that was decoded before
	return bytes.TrimSpace(encoded.Bytes())
}
