package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cotenant/cotenant/internal/agents"
	"github.com/cotenant/cotenant/internal/document"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
)

// An adapter is an agent whose settings are being read or changed.
type adapter struct{ *agents.Agent }

func find(name string) (adapter, error) {
	agent, err := agents.Find(name)
	return adapter{agent}, err
}

// command lets a teammate who lacks cotenant carry on: some agents would deny every tool call otherwise.
func (a adapter) command() string {
	missing := "exit 0"
	if a.Neutral != "" {
		missing = "{ echo '" + a.Neutral + "'; exit 0; }"
	}
	return "command -v cotenant >/dev/null 2>&1 || " + missing + "; exec cotenant hook " + a.Name
}

func (a adapter) isIn(settings []byte) bool {
	return bytes.Contains(settings, []byte("cotenant hook "+a.Name))
}

type settingsHandler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

type settingsEntry struct {
	Matcher string `json:"matcher,omitempty"`
	settingsHandler
	Hooks []settingsHandler `json:"hooks,omitempty"`
}

type settingsFile struct {
	Version         *int                       `json:"version"`
	DisableAllHooks bool                       `json:"disableAllHooks"`
	Hooks           map[string]json.RawMessage `json:"hooks"`
}

func (s settingsFile) entries(event string) []settingsEntry {
	var entries []settingsEntry
	_ = json.Unmarshal(s.Hooks[event], &entries) // some agents keep other settings here too
	return entries
}

func (a adapter) entry(hook agents.Hook) string {
	handler := settingsHandler{Command: a.command(), Timeout: cmp.Or(hook.Timeout, a.Settings.Timeout)}
	entry := settingsEntry{settingsHandler: handler}
	if !a.Settings.Flat {
		handler.Type = "command"
		entry = settingsEntry{Hooks: []settingsHandler{handler}}
	}
	if hook.Moment == agents.BeforeTool || hook.Moment == agents.AfterTool || hook.Moment == agents.ToolFailed {
		entry.Matcher = strings.Join(slices.Sorted(maps.Keys(a.Settings.Tools)), "|")
		if a.Settings.AnchorMatcher {
			entry.Matcher = "^(" + entry.Matcher + ")$"
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // it holds only strings and numbers
	return out.String()
}

// locate returns the key of our entry for an event, or of our handler in somebody else's group.
func (a adapter) locate(settings settingsFile, event string) document.Key {
	ours := func(h settingsHandler) bool { return strings.HasSuffix(h.Command, "cotenant hook "+a.Name) }
	for i, entry := range settings.entries(event) {
		key := document.Key{"hooks", event, strconv.Itoa(i)}
		if at := slices.IndexFunc(entry.Hooks, ours); at >= 0 && len(entry.Hooks) > 1 {
			return append(key, "hooks", strconv.Itoa(at))
		} else if at >= 0 || ours(entry.settingsHandler) {
			return key
		}
	}
	return nil
}

func (a adapter) parse(content []byte) (settingsFile, error) {
	var settings settingsFile
	err := document.JSON.Check(content)
	if err == nil {
		content, err = hujson.Standardize(slices.Concat(bytes.TrimPrefix(content, []byte(text.BOM)), []byte("\n")))
	}
	if err == nil {
		err = json.Unmarshal(content, &settings)
	}
	if err != nil {
		return settings, failure.New(failure.Corrupt, "%s cannot be read: %w; it was left as it is", a.Settings.File, err).Fix("repair it, then run the command again")
	}
	return settings, nil
}

func orEmpty(content []byte) []byte {
	if len(bytes.TrimSpace(content)) == 0 {
		return document.JSON.Empty()
	}
	return content
}
