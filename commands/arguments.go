package commands

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// arrange lets flags stand anywhere, as in git. It keeps the operands in the
// call and returns the command's name and flags, which is the order urfave/cli reads.
func (c *call) arrange(app *cli.App, args []string) ([]string, error) {
	own := args
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		own = args[:dashes]
	}
	c.json = slices.Contains(own, "--json") // for a mistake found on the way
	var path, flags []string
	choices, known := app.Commands, slices.Concat(app.Flags, app.Commands[0].Flags)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			c.wrapped, i = args[i+1:], len(args)
		case isFlag(arg):
			read, used, err := readFlag(known, args[i:], path)
			if err != nil {
				return nil, err
			}
			flags, i = append(flags, read...), i+used-1
		case len(path) == 0 && arg == "help":
			flags = append(flags, "--help")
		case len(choices) > 0 && len(c.args) == 0:
			at := slices.IndexFunc(choices, func(command *cli.Command) bool { return command.Name == arg })
			if at < 0 {
				return nil, unknownCommand(arg, path, choices)
			}
			path, known, choices = append(path, arg), choices[at].Flags, choices[at].Subcommands
		default:
			c.args = append(c.args, arg)
		}
	}
	flags = c.settle(flags)
	if len(path) == 0 {
		flags = slices.DeleteFunc(flags, func(flag string) bool { return flag != "--help" && flag != "--version" })
	}
	c.flags = flags
	return append(path, flags...), nil
}

// settle reads --json, which only now can be told from another flag's value.
// settle also makes each -C start from the previous -C, as git does.
func (c *call) settle(flags []string) []string {
	c.json = false
	dir := ""
	for i, flag := range flags {
		switch name, value, attached := strings.Cut(flag, "="); name {
		case "--json":
			on, _ := strconv.ParseBool(value)
			c.json = on || !attached
		case "--C":
			dir = disk.From(dir, spelling.AsArgument(value))
			flags[i] = "--C=" + dir
		}
	}
	return flags
}

// isFlag leaves negative numbers and text such as "- an item" as operands.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	isShort := len(arg) > 1 && arg[0] == '-' && unicode.IsLetter(rune(arg[1]))
	isLong := len(arg) > 2 && arg[:2] == "--" && unicode.IsLetter(rune(arg[2])) && !strings.Contains(name, " ")
	return isShort || isLong
}

// readFlag returns the flags in args[0] in their long form, and how many arguments they used.
func readFlag(known []cli.Flag, args, path []string) (flags []string, used int, err error) {
	arg := args[0]
	if arg == "-h" || arg == "--help" {
		return []string{"--help"}, 1, nil
	}
	name, value, attached := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
	short := !strings.HasPrefix(arg, "--")
	if short {
		name, value, attached = arg[1:2], arg[2:], len(arg) > 2
	}
	at := slices.IndexFunc(known, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), name) })
	if at < 0 {
		return nil, 0, unknownFlag(arg, name, known, path)
	}
	long := "--" + known[at].Names()[0]
	_, isSwitch := known[at].(*cli.BoolFlag)
	_, isOptional := known[at].(optionalTextFlag)
	switch {
	case isSwitch && short && attached:
		flags, used, err = readFlag(known, append([]string{"-" + value}, args[1:]...), path)
		return append(flags, long), used, err
	case attached || isOptional:
		return []string{long + "=" + value}, 1, nil
	case isSwitch:
		return []string{long}, 1, nil
	case len(args) < 2:
		return nil, 0, failure.New(failure.Usage, "%s needs a value", arg)
	}
	return []string{long + "=" + args[1]}, 2, nil
}

func helpFor(path []string) string {
	return strings.Join(slices.Concat([]string{"cotenant"}, path, []string{"--help"}), " ")
}

func unknownCommand(typed string, path []string, choices []*cli.Command) error {
	var names []string
	for _, command := range choices {
		names = append(names, command.Name)
	}
	problem := failure.New(failure.Usage, "unknown command %q", strings.Join(append(slices.Clone(path), typed), " "))
	if closest := text.Closest(typed, names); closest != "" {
		return problem.Fix("did you mean: cotenant %s", strings.Join(append(path, closest), " "))
	}
	return problem.Fix("see the commands: %s", helpFor(path))
}

func unknownFlag(arg, name string, known []cli.Flag, path []string) error {
	var names []string
	for _, flag := range known {
		names = append(names, flag.Names()[0])
	}
	problem := failure.New(failure.Usage, "unknown flag %q", arg)
	if closest := text.Closest(name, names); len(name) > 1 && closest != "" {
		return problem.Fix("did you mean --%s?", closest)
	}
	return problem.Fix("put -- before a name that starts with a dash, or see: %s", helpFor(path))
}
