// Package ainote reads and writes git-ai's authorship notes, standard 3.0.0.
// A note says who wrote the lines that one commit added.
package ainote

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Ref is where the notes are kept.
const Ref = "refs/notes/ai"

// An Author is an agent's session, or a person.
type Author struct {
	Tool, Session string
	Writer        string // cotenant's name for the author, in a note that cotenant wrote
	Person        string // as "Name <address>"
}

// A Span is some lines of a file, counted from 1, and their author.
type Span struct {
	First, Last int
	Author      Author
}

// A Note holds the spans of each path.
type Note map[string][]Span

// At returns the author of a line.
func (n Note) At(path string, line int) (Author, bool) {
	for _, span := range slices.Backward(n[path]) { // where spans overlap, the last counts
		if span.First <= line && line <= span.Last {
			return span.Author, true
		}
	}
	return Author{}, false
}

type session struct {
	Agent struct {
		Tool  string `json:"tool"`
		ID    string `json:"id"`
		Model string `json:"model"`
	} `json:"agent_id"`
	// Attributes maps writerPrefix plus an entry's trace to the writer's name. The session's key cannot identify
	// a writer, because a session's subagents share that key.
	Attributes map[string]string `json:"custom_attributes,omitempty"`
}

const writerPrefix = "cotenant."

type human struct {
	Author string `json:"author"`
}

type metadata struct {
	Schema   string             `json:"schema_version"`
	Commit   string             `json:"base_commit_sha"`
	Prompts  map[string]session `json:"prompts"` // the sessions of older notes
	Sessions map[string]session `json:"sessions,omitempty"`
	Humans   map[string]human   `json:"humans,omitempty"`
}

func (m metadata) author(key string) (Author, bool) {
	if person, found := m.Humans[key]; found {
		return Author{Person: person.Author}, true
	}
	key, trace, _ := strings.Cut(key, "::")
	s, found := m.Sessions[key]
	for full := range m.Prompts {
		if !found && key != "" && strings.HasPrefix(full, key) {
			s, found = m.Prompts[full], true
		}
	}
	return Author{Tool: s.Agent.Tool, Session: s.Agent.ID, Writer: s.Attributes[writerPrefix+trace]}, found
}

// Parse reads a note. Entries that name no author or no lines are left out.
func Parse(body string) (Note, error) {
	blocks, encoded, found := strings.Cut("\n"+strings.ReplaceAll(body, "\r\n", "\n"), "\n---\n")
	if !found {
		return nil, fmt.Errorf("it has no %q line", "---")
	}
	var meta metadata
	if err := json.NewDecoder(strings.NewReader(encoded)).Decode(&meta); err != nil {
		return nil, err
	}
	note, path := Note{}, ""
	for line := range strings.SplitSeq(blocks, "\n") {
		entry, isEntry := strings.CutPrefix(line, "  ")
		if !isEntry {
			if path = line; len(path) > 1 && path[0] == '"' {
				path = strings.TrimSuffix(path[1:], `"`)
			}
			continue
		}
		key, ranges, _ := strings.Cut(entry, " ")
		author, known := meta.author(key)
		for part := range strings.SplitSeq(strings.TrimSpace(ranges), ",") {
			from, to, _ := strings.Cut(part, "-")
			first, firstErr := strconv.Atoi(from)
			last, lastErr := strconv.Atoi(cmp.Or(to, from))
			if known && firstErr == nil && lastErr == nil {
				note[path] = append(note[path], Span{first, last, author})
			}
		}
	}
	return note, nil
}

// Add credits the next line of a path. The format cannot hold every path, and leaves the others out.
func (n Note) Add(path string, line int, author Author) {
	spans := n[path]
	switch last := len(spans) - 1; {
	case path == "---" || strings.ContainsAny(path, "\"\n\r"):
	case last >= 0 && spans[last].Author == author && spans[last].Last == line-1:
		spans[last].Last = line
	default:
		n[path] = append(spans, Span{line, line, author})
	}
}

func shortHash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:14] }

// list adds an author to the metadata, and returns the author's key.
func (m metadata) list(author Author) string {
	if author.Person != "" {
		m.Humans["h_"+shortHash(author.Person)] = human{author.Person}
		return "h_" + shortHash(author.Person)
	}
	key, trace := "s_"+shortHash(author.Tool+":"+author.Session), "t_"+shortHash(author.Writer)
	s, listed := m.Sessions[key]
	if !listed {
		s.Agent.Tool, s.Agent.ID, s.Agent.Model = author.Tool, author.Session, "unknown"
		s.Attributes = map[string]string{}
	}
	s.Attributes[writerPrefix+trace], m.Sessions[key] = author.Writer, s
	return key + "::" + trace
}

// Format returns the text of a commit's note.
func (n Note) Format(commit string) string {
	meta := metadata{"authorship/3.0.0", commit, map[string]session{}, map[string]session{}, map[string]human{}}
	var body strings.Builder
	for _, path := range slices.Sorted(maps.Keys(n)) {
		ranges := map[string][]string{}
		for _, span := range n[path] {
			key, part := meta.list(span.Author), strconv.Itoa(span.First)
			if span.Last > span.First {
				part += "-" + strconv.Itoa(span.Last)
			}
			ranges[key] = append(ranges[key], part)
		}
		if strings.ContainsAny(path, " \t") {
			path = `"` + path + `"`
		}
		body.WriteString(path + "\n")
		for _, key := range slices.Sorted(maps.Keys(ranges)) {
			fmt.Fprintf(&body, "  %s %s\n", key, strings.Join(ranges[key], ","))
		}
	}
	body.WriteString("---\n")
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(meta) // strings always encode
	return body.String()
}
