package commands

import (
	"strings"

	"github.com/urfave/cli/v2"
)

// The completion scripts, the man page and the command reference all come from the commands' declarations.

// A page is one command, with the words that lead to it.
type page struct {
	name string
	*cli.Command
}

func (c *call) pages() []page {
	var pages []page
	for _, command := range c.app().Commands {
		pages = append(pages, page{command.Name, command})
		for _, sub := range command.Subcommands {
			pages = append(pages, page{command.Name + " " + sub.Name, sub})
		}
	}
	return pages
}

// An option is a flag as it is documented.
type option struct {
	spellings    []string
	value, usage string
}

func (o option) String() string {
	return strings.TrimSpace(strings.Join(o.spellings, ", ") + " " + o.value)
}

func optionsOf(flags []cli.Flag) []option {
	var options []option
	for _, flag := range flags {
		documented, _ := flag.(cli.DocGenerationFlag)
		if visible, ok := flag.(cli.VisibleFlag); ok && !visible.IsVisible() {
			continue
		}
		o := option{usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 1 {
			o.value = parts[1]
		}
		for _, name := range flag.Names() {
			o.spellings = append(o.spellings, strings.Repeat("-", min(len(name), 2))+name)
		}
		options = append(options, o)
	}
	return options
}

func (p page) ownOptions() []option { return optionsOf(p.Flags[:len(p.Flags)-len(commonFlags())]) }

func (p page) aboutAndExample() (about, example string) {
	about, example, _ = strings.Cut(p.Description, "Example:\n  ")
	return strings.TrimSpace(about), strings.ReplaceAll(example, "\n  ", "\n")
}

const exitStatuses = `0 done, or nothing to do
1 error
2 wrong usage
3 refused by a rule
4 conflict or stale read; nothing was changed
5 busy: a lock or a live writer outlasted --timeout
6 stored data is corrupt, or of an unknown version`

func (c *call) manual() error {
	if c.Bool("markdown") {
		c.printMarkdown()
		return nil
	}
	roff := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`).Replace
	printOptions := func(options []option) {
		for _, o := range options {
			c.printf(".TP\n\\fB%s\\fR\n%s\n", roff(o.String()), roff(o.usage))
		}
	}
	c.printf(".TH COTENANT 1 \"\" \"cotenant %s\"\n.SH NAME\ncotenant \\- %s\n", version(), c.App.Usage)
	c.printf(".SH SYNOPSIS\n.B cotenant\nCOMMAND [FLAG...] [ARGUMENT...]\n")
	c.printf(".SH OPTIONS\nFlags may stand before or after arguments. Every command takes these:\n")
	printOptions(optionsOf(commonFlags()))
	c.printf(".SH COMMANDS\n")
	for _, p := range c.pages() {
		about, example := p.aboutAndExample()
		c.printf(".SS %s\n%s\n",
			roff(strings.TrimSpace(p.name+" "+p.ArgsUsage)), roff(strings.TrimSpace(sentence(p.Usage)+"\n"+about)))
		printOptions(p.ownOptions())
		c.printf(".PP\n.EX\n%s\n.EE\n", roff(example))
	}
	c.printf(".SH EXIT STATUS\n")
	for line := range strings.Lines(exitStatuses) {
		c.printf(".TP\n%s\n%s\n", line[:1], roff(strings.TrimSpace(line[1:])))
	}
	c.printf(".SH ENVIRONMENT\n.TP\nCOTENANT_WRITER\nthe writer, unless \\-\\-as gives one\n")
	c.printf(".TP\nNO_COLOR\nturns colour off\n")
	c.printf(".SH FILES\n.TP\n\\&.cotenant.toml\noptional configuration, at the root of the working tree\n")
	return nil
}

func sentence(usage string) string { return strings.ToUpper(usage[:1]) + usage[1:] + "." }

func (c *call) printMarkdown() {
	printOptions := func(options []option) {
		if len(options) > 0 {
			c.printf("| Flag | Meaning |\n|---|---|\n")
			for _, o := range options {
				c.printf("| `%s` | %s |\n", o, o.usage)
			}
			c.printf("\n")
		}
	}
	c.printf("# Commands\n\n")
	c.printf("This page is the output of `cotenant manual --markdown`. JSON fields are in [json.md](json.md).\n\n")
	c.printf("Flags may stand before or after arguments, and `--` ends them. Every command takes these:\n\n")
	printOptions(optionsOf(commonFlags()))
	c.printf("| Exit | Meaning |\n|---|---|\n")
	for line := range strings.Lines(exitStatuses) {
		c.printf("| %s | %s |\n", line[:1], strings.TrimSpace(line[1:]))
	}
	c.printf("\n`lock`, `run`, `update` and `preflight` exit with their command's status when it fails.\n")
	for _, p := range c.pages() {
		about, example := p.aboutAndExample()
		usage := strings.TrimSpace("cotenant " + p.name + " " + p.ArgsUsage)
		c.printf("\n## %s\n\n`%s`\n\n%s\n\n", p.name, usage, strings.TrimSpace(sentence(p.Usage)+"\n"+about))
		printOptions(p.ownOptions())
		c.printf("```sh\n%s\n```\n", example)
	}
}
