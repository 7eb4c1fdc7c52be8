package commands

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) who() error {
	probe, err := c.duration("probe", 500*time.Millisecond)
	if err != nil {
		return err
	}
	answer, err := provenance.Who(c.ctx, c.caller, c.args, provenance.WhoOptions{Lines: c.Bool("lines"), Probe: probe})
	return show(c, answer, err, func() {
		for i, verdict := range answer.Paths {
			if i > 0 {
				c.printf("\n")
			}
			c.printVerdict(c.typed(answer.Root)(verdict.Path), verdict)
		}
	})
}

func describeOwner(owner provenance.Owner, writers []string, confidence provenance.Confidence) string {
	names := writer.Labels(writers)
	switch owner {
	case provenance.NoOwner:
		return "no uncommitted change"
	case provenance.Unknown:
		return "writer unknown"
	case provenance.You:
		return fmt.Sprintf("yours (%s)", confidence)
	case provenance.Shared:
		if len(writers) == 1 {
			names += " and an unknown writer"
		}
		return fmt.Sprintf("shared by %s (%s)", names, confidence)
	}
	return fmt.Sprintf("by %s (%s)", names, confidence)
}

func (c *call) printVerdict(name string, verdict provenance.Verdict) {
	colours := c.palette()
	verdict.Next = c.pasteable(verdict.Next)
	summary := fmt.Sprintf("%s, %s, %s",
		verdict.State, text.Block(describeOwner(verdict.Owner, verdict.Writers, verdict.Confidence)), verdict.Activity)
	c.printf("%s:%s\n", colours.paint(bold, name), c.wrap(summary, text.Width(name)+1, 2))
	for _, evidence := range verdict.Evidence {
		start := fmt.Sprintf("  %-7s %8s", evidence.Source, text.Ago(evidence.Time))
		c.printf("%s%s\n", colours.paint(dim, start), c.wrap(text.Name(evidence.Detail), len(start), len(start)+1))
	}
	authors, authorWidth := make([]string, len(verdict.Lines)), 0
	for i, line := range verdict.Lines {
		authors[i] = text.Name(cmp.Or(strings.Join(line.Writers, ","), "unknown"))
		if line.Owner == provenance.Shared {
			authors[i] = "shared: " + authors[i]
		}
		if len(line.Maybe) > 0 {
			if len(line.Writers) > 0 {
				authors[i] += " and unknown"
			}
			authors[i] += " or " + text.Name(strings.Join(line.Maybe, ","))
		}
		if line.Branch != "" {
			authors[i] += " on " + text.Name(line.Branch)
		}
		authorWidth = max(authorWidth, min(text.Width(authors[i]), usualWidth/2))
	}
	for i, line := range verdict.Lines {
		signs := map[provenance.State]string{provenance.Added: "+", provenance.Deleted: "-", provenance.Modified: "~"}
		sign := signs[line.Change]
		author, content := text.Pad(text.Clip(authors[i], authorWidth), authorWidth), text.Block(line.Text)
		if c.width() > 0 {
			content = text.Clip(strings.ReplaceAll(content, "\t", "    "), max(20, c.width()-authorWidth-len(
				"  +1234  | ")))
		}
		c.printf("  %s%-4d %s │ %s\n",
			sign, line.Number, colours.ofWriter(strings.Join(line.Writers, ","), author), content)
	}
	c.printf("  %s:%s\n", colours.paint(bold, string(verdict.Advice)), c.wrapAdvice(verdict))
}

// wrapAdvice gives the command a line of its own if it would not fit, and never breaks it.
func (c *call) wrapAdvice(verdict provenance.Verdict) string {
	next, start := text.Block(verdict.Next), len("  :")+len(verdict.Advice)
	words, command, found := strings.Cut(next, ": cotenant ")
	if !found || start+1+text.Width(next) <= cmp.Or(c.width(), usualWidth) {
		return c.wrap(next, start, 4)
	}
	return c.wrap(words+":", start, 4) + "\n    cotenant " + command
}
