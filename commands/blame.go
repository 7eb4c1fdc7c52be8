package commands

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) blame() error {
	options, err := c.lineRange()
	if err != nil {
		return err
	}
	blamed, err := provenance.Blame(c.ctx, c.caller, c.args[0], options)
	return show(c, blamed, err, func() { c.printBlame(blamed.Lines) })
}

// lineRange reads -L as git does: N,M or N,+COUNT, with either end left out.
func (c *call) lineRange() (options provenance.BlameOptions, err error) {
	if !c.IsSet("L") {
		return options, nil
	}
	parts := regexp.MustCompile(`^([1-9]\d{0,8})?(?:,(\+)?([1-9]\d{0,8})?)?$`).FindStringSubmatch(c.String("L"))
	if parts == nil {
		return options, failure.New(failure.Usage, "-L takes line numbers from 1, as in 10,20 or 10,+5, and not %q",
			c.String("L"))
	}
	options.First, _ = strconv.Atoi(cmp.Or(parts[1], "1"))
	if options.Last, _ = strconv.Atoi(parts[3]); parts[2] != "" && options.Last > 0 {
		options.Last += options.First - 1
	}
	if options.Last > 0 && options.Last < options.First {
		options.First, options.Last = options.Last, options.First
	}
	return options, nil
}

// printBlame puts a heading above each run of lines with the same origin, so that the lines keep the full width.
func (c *call) printBlame(all []provenance.BlamedLine) {
	var out []byte
	var above provenance.BlamedLine
	colours, width := c.palette(), c.width()
	for _, line := range all {
		origin := line
		if origin.Number, origin.Text = 0, ""; origin != above {
			above, out = origin, fmt.Appendln(out, blameHeading(colours, origin, width))
		}
		margin := colours.ofWriter(line.Writer, fmt.Sprintf("%5d │", line.Number))
		out = fmt.Appendf(out, "%s %s\n", margin, text.Block(line.Text))
	}
	c.printf("%s", out)
}

func blameHeading(colours palette, line provenance.BlamedLine, width int) string {
	commit := cmp.Or(line.Commit[:min(7, len(line.Commit))], "uncommitted")
	who := text.Name(cmp.Or(line.Writer, "unknown"))
	unnamed := line.Writer == "" || line.Writer == writer.Person
	switch {
	case line.Author != "" && unnamed:
		who += " (" + text.Name(line.Author) + ")"
	case line.Confidence == provenance.Likely:
		who += " (likely)"
	}
	heading := colours.paint(yellow, commit) + "  " + colours.ofWriter(line.Writer, who)
	if task := text.Name(line.Task); task != "" && width > 0 {
		heading += "  " + text.Clip(task, max(10, width-text.Width(commit+who)-4))
	} else if task != "" {
		heading += "  " + task
	}
	return heading
}
