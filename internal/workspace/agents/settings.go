package agents

import (
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// Settings says how an agent's hooks are configured.
type Settings struct {
	File string // relative to the project's root
	User UserFile
	// Plugin, if not "", is the whole content of the file, in place of JSON settings.
	Plugin string
	Hooks  []Hook
	Tools  map[string]ToolKind
	// WriteNothing lists, with spaces between them, the tools whose kind is WritesNothing.
	WriteNothing string
	Timeout      int  // in the agent's own unit
	Flat         bool // the handlers are not nested in groups, and the file has a version
	Typed        bool // the handlers of a flat file must say that they are commands
	// WindowsField, if not "", names a handler's field for the command that is run on Windows.
	WindowsField string
	// InCmd says that cmd may run the hooks on Windows. PowerShell always may.
	InCmd bool
	// Piped says that PowerShell may get the payload through its pipeline, as in "Get-Content FILE | COMMAND".
	Piped bool
	// Lent says that other agents run the hooks in this file too.
	Lent bool
	// StartDirOnly says that the project's file may be read only by a session that starts in the project's root.
	StartDirOnly bool
	// AfterInstall is a step that is left to the person, or "".
	AfterInstall string
}

// A Hook binds one of an agent's events to a Moment.
type Hook struct {
	Event   string
	Moment  Moment
	Timeout int // overrides Settings.Timeout
	// Optional marks an event that is understood but not installed, as some versions of the agent refuse its name.
	Optional bool
	// Late marks an event that earlier releases did not install, and that their installs work without.
	Late bool
}

// IsForTools reports whether the hook runs for tool calls.
func (h Hook) IsForTools() bool {
	return h.Moment == BeforeTool || h.Moment == AfterTool || h.Moment == ToolFailed
}

// Installed lists the hooks that cotenant installs.
func (s Settings) Installed() []Hook {
	return lists.Filter(s.Hooks, func(hook Hook) bool { return !hook.Optional })
}

// A UserFile is where an agent keeps the user's own settings, which cover every repository and folder.
type UserFile struct {
	Variable string // if it is set, it names the directory
	Dir      string // else this does, relative to the home directory
	Name     string // in the directory
}

// Path returns the file's place for this user.
func (u UserFile) Path() (string, error) {
	if dir := os.Getenv(u.Variable); dir != "" {
		return filepath.Abs(filepath.Join(dir, u.Name))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, u.Dir, u.Name), err
}
