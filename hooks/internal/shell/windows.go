package shell

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// This file has what PowerShell and cmd share, and the ways to start them from any shell.

// onDrive matches a path on one of PowerShell's drives that is no disk's, such as Env: or HKCU:.
var onDrive = text.Pattern(`^\w{2,}:`)

// windowsPath makes a word absolute. It keeps one that is not Known, which may stand for a list. Env:NAME gives "".
func windowsPath(dir, word string) string {
	if word == "~" || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, `~\`) {
		word = home() + word[1:]
	}
	switch typed := spelling.OfWindowsShell(word); {
	case !Known(word):
		return word
	case strings.HasPrefix(strings.ToLower(word), "env:"):
		return ""
	case onDrive().MatchString(word), !Known(dir) && !typed.IsAbs():
		return Unknown
	default:
		return typed.From(dir)
	}
}

func home() string {
	dir, _ := os.UserHomeDir()
	return cmp.Or(dir, Unknown)
}

// environment is lookup for names that have no case. It knows the paths that Windows gives to every program.
func (s *scope) environment(name string) string {
	name = strings.ToUpper(name)
	fromWindows := []string{"TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "COMSPEC"}
	if value := s.lookup(name); Known(value) || !slices.Contains(fromWindows, name) {
		return value
	}
	return cmp.Or(s.variables[name], os.Getenv(name), Unknown)
}

// here returns a command that runs where the script now stands.
func (s *scope) here(args ...string) Command {
	return Command{Args: args, Dir: s.dir, Env: slices.Clone(s.exported), Background: s.background}
}

// pipe notes that the commands from an index on get the output of the one with a number. 0 is none.
func (s *scope) pipe(feeder, from int) {
	if feeder == 0 || from >= len(s.commands) {
		return
	}
	s.commands[feeder-1].receiver = len(s.commands)
	for i := from; i < len(s.commands); i++ {
		s.commands[i].Piped = true
	}
}

// remove records the deletion of some files by a cmdlet or a builtin.
func (s *scope) remove(by string, files value, recursive bool) {
	command := s.here("rm", "-f", "--")
	if recursive {
		command.Args[1] = "-r"
	}
	command.Args, command.Called, command.Globbed = append(command.Args, files.list()...), by, files.matched
	s.emit(command)
}

// transfer records a copy or a move. program is the start of the sh command that does the same.
func (s *scope) transfer(by string, program []string, sources value, destination string) {
	command := s.here(slices.Concat(program, []string{"--"}, sources.list(), []string{destination})...)
	command.Called, command.Globbed = by, sources.matched
	s.emit(command)
}

// rename records that each of some files gets a new name in its folder, unless that is taken.
func (s *scope) rename(by string, sources value, name string) {
	for _, source := range sources.list() {
		s.transfer(by, []string{"mv", "-nT"}, sources.with(source), windowsPath(filepath.Dir(source), lastPart(name)))
	}
}

func (s *scope) write(by string, files []string, content value, appends bool) {
	command := s.here()
	if command.Called, command.MadeFrom = by, content.madeFrom; appends {
		command.Appends = files
	} else {
		command.Overwrites = files
	}
	s.emit(command)
}

// runOnWindows is run for a program that PowerShell or cmd starts. Some of Windows' have the names of others.
func (s *scope) runOnWindows(command Command) {
	command.Args[0] = strings.TrimSuffix(spelling.Program(strings.ToLower(command.Args[0])), ".cmd") // as in npm.cmd
	isSwitch := func(arg string) bool { return len(arg) > 1 && arg[0] == '/' && !strings.Contains(arg[1:], "/") }
	switch program, hasSwitch := command.Program(), slices.ContainsFunc(command.Args[1:], isSwitch); {
	case program == "md":
		command.Args = []string{"mkdir"}
	case program == "timeout" && hasSwitch:
		command.Args = []string{"sleep"}
	case program == "sort" && hasSwitch: // /o names its output
		command.Args = []string{Unknown}
	case slices.Contains([]string{"where", "findstr", "fc", "tasklist"}, program):
		command.Args = []string{"which"}
	}
	s.run(command)
}

// runWindowsShell follows a command that starts PowerShell or cmd, and reports whether it is one.
func (s *scope) runWindowsShell(command Command) bool {
	program := strings.ToLower(command.Program())
	if program != "cmd" && program != "pwsh" && program != "powershell" {
		return false
	}
	s.emit(Command{Dir: command.Dir, Reads: command.Reads, Overwrites: command.Overwrites, Appends: command.Appends})
	inner := s.child(command, nil)
	inner.background = command.Background
	if before := len(s.commands); command.Diverted || command.Captured {
		defer s.capture(before)
	}
	if s.isSpent() {
		s.opaque()
	} else if program == "cmd" {
		inner.cmd(scriptOfCmd(command))
	} else {
		inner.powerShell(inner.scriptOfPowerShell(command, program))
	}
	return true
}

// scriptOfCmd returns the line that cmd is given, or Unknown. Git Bash turns //c into /c.
func scriptOfCmd(command Command) string {
	args := slices.Clone(command.Args[1:])
	for i, arg := range args {
		if strings.HasPrefix(arg, "//") && !strings.Contains(arg[2:], "/") {
			args[i] = arg[1:]
		}
	}
	at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "/c") || strings.EqualFold(arg, "/k") })
	if at < 0 {
		return cmp.Or(command.Input, Unknown)
	}
	words := args[at+1:]
	for i, word := range words {
		if len(words) > 1 && strings.ContainsAny(word, " \t") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// scriptOfPowerShell returns the script that PowerShell is given, or Unknown. It moves the scope to where that starts.
func (s *scope) scriptOfPowerShell(command Command, program string) string {
	for args := command.Args[1:]; len(args) > 0; args = args[1:] {
		option := strings.ToLower(strings.TrimLeft(args[0], "-/"))
		is := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return option != "" && strings.HasPrefix(name, option) })
		}
		switch isOption := option != strings.ToLower(args[0]); {
		case args[0] == "-" || len(args) == 2 && args[1] == "-":
			return cmp.Or(command.Input, Unknown)
		case !isOption && program == "powershell": // for pwsh, it names a file
			return strings.Join(args, " ")
		case !isOption || is("file"):
			return Unknown
		case is("command"):
			return strings.Join(args[1:], " ")
		case len(args) > 1 && (option == "commandwithargs" || option == "cwa"):
			return args[1]
		case len(args) < 2 || is("interactive") && len(option) == 1:
		case is("encodedcommand") || option == "ec":
			return decoded(args[1])
		case option == "wd" || is("workingdirectory") && len(option) > 1:
			s.dir, args = windowsPath(s.dir, args[1]), args[1:]
		case option == "ep" || is("executionpolicy", "windowstyle", "outputformat", "inputformat", "version", "settingsfile"):
			args = args[1:]
		}
	}
	return cmp.Or(command.Input, Unknown)
}

// decoded returns the script in an -EncodedCommand, which is UTF-16 in base64, or Unknown.
func decoded(encoded string) string {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	units := make([]uint16, len(raw)/2)
	if _, short := binary.Decode(raw, binary.LittleEndian, units); err != nil || short != nil {
		return Unknown
	}
	return string(utf16.Decode(units))
}

var windowsWord = text.Pattern(`("[^"]*"|[^\s"])+`)

// splitAsWindows splits a command line as most programs on Windows do.
func splitAsWindows(line string) []string {
	return ReplaceAll(windowsWord().FindAllString(line, -1), `"`, "")
}
