package shell

import (
	"slices"
	"strconv"
	"strings"
)

// Where a command's output is a list of files or a patch, a word holds a mark in its place: the command's number
// between two listMarks. Finding out what the list holds can be slow, so that is left to whoever needs it.
const (
	listMark  = "\x01"
	listStart = Unknown + listMark
)

// Fed reports whether a word stands for a list of files, from xargs, find or a substitution.
func Fed(word string) bool { return strings.Contains(word, listStart) }

// listing returns the mark for a command's output. That of the zero Command leads to no command.
func (c Command) listing() string { return listStart + strconv.Itoa(c.number) + listMark }

// Source returns the command whose output a word holds, and the mark that stands for it there.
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

// Output is what a command prints, where that is plain to see, and otherwise not Known.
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
	case len(c.Args) > 2 && c.Args[0] == "printf" && c.Args[1] == `%s\0` || c.lists():
		return c.listing()
	}
	return Unknown
}

func (c Command) lists() bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	return len(c.Args) > 0 && (Fed(c.Input) || slices.Contains([]string{"ls", "find", "gfind", "fd"}, c.Program()) ||
		c.Program() == "git" && has("ls-files", "--name-only", "status"))
}

// Feeder returns the command whose output is piped to this one.
func (c Command) Feeder() (Command, bool) {
	if !c.Piped || c.script == nil || c.number < 2 {
		return Command{}, false
	}
	return c.script.commands[c.number-2], true
}
