package shell

import (
	"slices"
	"strconv"
	"strings"
)

// When a command prints a list of files or a patch, a word holds a mark in place of that output: the command's number
// between two listMarks. Working out the list can be slow, so only a caller that needs the list does so.
const (
	listMark  = "\x01"
	listStart = Unknown + listMark
)

// Fed reports whether a word stands for a list of files, from xargs, find or a substitution.
func Fed(word string) bool { return strings.Contains(word, listStart) }

// listing returns the mark that stands for a command's output. The zero Command's mark has no Source.
func (c Command) listing() string { return listStart + strconv.Itoa(c.number) + listMark }

// Source returns the command whose output a word holds, and the mark that stands for that output.
func (c Command) Source(word string) (source Command, mark string, found bool) {
	_, rest, _ := strings.Cut(word, listStart)
	digits, _, _ := strings.Cut(rest, listMark)
	number, _ := strconv.Atoi(digits)
	if c.script == nil || number < 1 || number >= c.number {
		return Command{}, "", false
	}
	source = c.script.commands[number-1]
	return source, source.listing(), true
}

// Output returns what a command prints, if its arguments make that plain. Otherwise the result is not Known.
func (c Command) Output() string {
	switch {
	case len(c.Args) == 1 && c.Args[0] == "cat" && c.Input != "":
		return c.Input
	case len(c.Args) > 1 && c.Args[0] == "echo" && !strings.HasPrefix(c.Args[1], "-"):
		return strings.Join(c.Args[1:], " ") + "\n"
	case len(c.Args) == 2 && c.Args[0] == "printf" && !strings.Contains(c.Args[1], "%"):
		return strings.ReplaceAll(c.Args[1], `\n`, "\n")
	case len(c.Args) > 2 && c.Args[0] == "printf" && c.Args[1] == `%s\n`:
		return strings.Join(c.Args[2:], "\n") + "\n"
	case len(c.Args) > 2 && c.Args[0] == "printf" && c.Args[1] == `%s\0`, c.lists():
		return c.listing()
	}
	return Unknown
}

func (c Command) lists() bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	if len(c.Args) == 0 {
		return false
	}
	gitLists := c.Program() == "git" && has("ls-files", "--name-only", "status")
	if c.SearchesForFiles() {
		return true
	}
	return Fed(c.Input) || slices.Contains([]string{"ls", "find", "gfind", "fd"}, c.Program()) || gitLists
}

// SearchesForFiles reports whether a command is a grep or the like that prints the names of the files that match.
func (c Command) SearchesForFiles() bool {
	searches := slices.Contains([]string{"grep", "egrep", "fgrep", "rg"}, c.Program()) ||
		c.Program() == "git" && len(c.Args) > 1 && c.Args[1] == "grep"
	return searches && slices.ContainsFunc(c.Args, func(arg string) bool {
		isBundle := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		return isBundle && strings.Contains(arg, "l") || arg == "--files-with-matches" || arg == "--name-only"
	})
}

// Receiver returns the command that this one's output is piped to.
func (c Command) Receiver() (Command, bool) {
	if c.script == nil || c.receiver == 0 {
		return Command{}, false
	}
	return c.script.commands[c.receiver-1], true
}

// Feeder returns the command whose output is piped to this one.
func (c Command) Feeder() (Command, bool) {
	if !c.Piped || c.script == nil || c.number < 2 {
		return Command{}, false
	}
	return c.script.commands[c.number-2], true
}
