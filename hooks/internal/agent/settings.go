package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// An adapter is an agent whose settings are being read or changed.
type adapter struct{ *agents.Agent }

// A place is one settings file of an agent: a project's, or the user's.
type place struct {
	adapter
	file, shown string
	additions   string // where the record of what Install added is kept
	install     string // the command that installs there
	relays      bool   // the hooks there are a relay
}

func (a adapter) inProject(w *workspace.Workspace) place {
	return place{
		adapter: a, file: w.Repo.Abs(a.Settings.File), shown: a.Settings.File,
		additions: filepath.Join(w.StateDir, "agents", a.Name+".json"), install: "cotenant install --agent " + a.Name,
	}
}

func (a adapter) forUser() (place, error) {
	file, err := a.Settings.User.Path()
	additions := filepath.Join(workspace.StateDirOf(workspace.Cache()), "agents", record.Name(file)+".json")
	return place{a, file, file, additions, "cotenant install --user --agent " + a.Name, false}, err
}

// places lists the settings files that apply in a tree.
func (a adapter) places(w *workspace.Workspace) []place {
	var places []place
	if !w.Repo.Outside {
		places = append(places, a.inProject(w))
	}
	user, err := a.forUser()
	isSameFile := len(places) > 0 && places[0].file == user.file // the home directory is the repository
	if err == nil && !isSameFile {
		places = append(places, user)
	}
	return places
}

// installedIn lists the places that have our hooks. A relay does not count.
func (a adapter) installedIn(w *workspace.Workspace) []place {
	return lists.Filter(a.places(w), place.isInstalled)
}

// isInstalled reports whether the file has our hooks, and as a relay only if the place is one.
func (p place) isInstalled() bool {
	content := p.read()
	return p.isIn(content) && bytes.Contains(content, []byte(p.relayCall())) == p.relays
}

func (a adapter) relayCall() string { return "cotenant hook " + a.Name + " " + RelayWord }

// read returns nothing for a file that cannot be read, as it then holds no hook either.
func (p place) read() []byte {
	content, _ := os.ReadFile(p.file)
	return content
}

func choosePlace(w *workspace.Workspace, name string, user bool) (place, error) {
	a, err := find(name)
	if err != nil {
		return place{}, err
	} else if user {
		return a.forUser()
	}
	return a.inProject(w), nil
}

func find(name string) (adapter, error) {
	agent, err := agents.Find(name)
	return adapter{agent}, err
}

// call is what the hooks in a file run.
func (p place) call() string {
	if p.relays {
		return p.relayCall()
	}
	return "cotenant hook " + p.Name
}

func (a adapter) isIn(settings []byte) bool {
	return bytes.Contains(settings, []byte("cotenant hook "+a.Name))
}

type settingsHandler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	// These two are the values of agents.Settings.WindowsField.
	CommandWindows string `json:"commandWindows,omitempty"`
	PowerShell     string `json:"powershell,omitempty"`
	Timeout        int    `json:"timeout,omitempty"`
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

// entry has no matcher, so that the hook sees every tool.
func (p place) entry(hook agents.Hook) string {
	lines := p.HookLines(p.call())
	handler := settingsHandler{Command: lines.Command, Timeout: cmp.Or(hook.Timeout, p.Settings.Timeout)}
	if p.Settings.WindowsField == "powershell" {
		handler.PowerShell = lines.Windows
	} else {
		handler.CommandWindows = lines.Windows
	}
	entry := settingsEntry{settingsHandler: handler}
	if p.Settings.Typed {
		entry.Type = "command"
	}
	if !p.Settings.Flat {
		handler.Type = "command"
		entry = settingsEntry{Hooks: []settingsHandler{handler}}
	}
	return asJSON(entry)
}

func asJSON[T string | settingsEntry](value T) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it holds only strings and numbers
	return out.String()
}

// A foundHook is our hook for one event in some settings.
type foundHook struct {
	key    document.Key // of our entry, or of our handler in somebody else's group; nil if there is none
	shared bool         // it is in somebody else's group
	narrow bool         // a matcher hides some tools from it
	relays bool
	// shOnly is the key of the handler if it is as an earlier release wrote it, for sh alone. Otherwise it is nil.
	shOnly document.Key
}

func (a adapter) locate(settings settingsFile, hook agents.Hook) foundHook {
	ours := func(h settingsHandler) bool {
		return strings.HasSuffix(strings.TrimSuffix(h.Command, " "+RelayWord), "cotenant hook "+a.Name)
	}
	for i, entry := range settings.entries(hook.Event) {
		handlers := append(entry.Hooks, entry.settingsHandler)
		at := slices.IndexFunc(handlers, ours)
		if at < 0 {
			continue
		}
		found := foundHook{
			key:    document.Key{"hooks", hook.Event, strconv.Itoa(i)},
			shared: len(entry.Hooks) > 1 && at < len(entry.Hooks),
			narrow: hook.IsForTools() && !slices.Contains([]string{"", "*", ".*"}, entry.Matcher),
			relays: strings.HasSuffix(handlers[at].Command, RelayWord),
		}
		own, handler := found.key, handlers[at]
		if at < len(entry.Hooks) {
			own = slices.Concat(found.key, document.Key{"hooks", strconv.Itoa(at)})
		}
		if found.shared {
			found.key = own
		}
		isShLine := handler.Command == a.ShLine(place{adapter: a, relays: found.relays}.call())
		if isShLine && handler.CommandWindows+handler.PowerShell == "" {
			found.shOnly = own
		}
		return found
	}
	return foundHook{}
}

func (p place) parse(content []byte) (settingsFile, error) {
	var settings settingsFile
	err := document.JSON.Check(content)
	if err == nil {
		content, err = hujson.Standardize(slices.Concat(bytes.TrimPrefix(content, []byte(text.BOM)), []byte("\n")))
	}
	if err == nil {
		err = json.Unmarshal(content, &settings)
	}
	if err != nil {
		return settings, failure.New(failure.Corrupt, "%s cannot be read: %w; it was left as it is", p.shown, err).
			Fix("repair it, then run the command again")
	}
	return settings, nil
}

func orEmpty(content []byte) []byte {
	if len(bytes.TrimSpace(content)) == 0 {
		return document.JSON.Empty()
	}
	return content
}
