package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) log() error {
	options := provenance.LogOptions{Paths: c.args, Limit: c.Int("limit"), SinceStart: c.String("since") == "start"}
	if options.Limit < 1 || options.Limit > 100_000 {
		return failure.New(failure.Usage, "--limit must be from 1 to 100000")
	}
	if c.IsSet("since") && !options.SinceStart {
		ago, err := c.duration("since", 0)
		if err != nil {
			return err
		}
		options.Since = time.Now().Add(-ago)
	}
	timeline, err := provenance.Log(c.ctx, c.caller, options)
	return show(c, timeline, err, func() { c.printTimeline(timeline) })
}

// A lane is one writer's column, drawn from its first event to its last.
type lane struct {
	writer      string
	first, last int
}

func (c *call) printTimeline(timeline *provenance.Timeline) {
	const mostLanes = 12
	if len(timeline.Events) == 0 {
		c.say("nothing has happened")
	}
	var lanes []lane
	nameWidth := 0
	for i, event := range timeline.Events {
		nameWidth = max(nameWidth, min(16, len(cmp.Or(event.Writer, "?"))))
		if at := slices.IndexFunc(lanes, func(l lane) bool { return l.writer == event.Writer }); at >= 0 {
			lanes[at].last = i
		} else if len(lanes) < mostLanes {
			lanes = append(lanes, lane{event.Writer, i, i})
		}
	}
	colours, typed, width, day := c.palette(), c.typed(timeline.Root), c.width(), ""
	for i, event := range timeline.Events {
		if date := event.Time.Local().Format("Mon 2 Jan 2006"); date != day {
			day = date
			c.printf("%s\n", colours.paint(bold, day))
		}
		graph := ""
		for _, l := range lanes {
			mark := " "
			switch {
			case l.writer == event.Writer && event.Commit != "":
				mark = "◆"
			case l.writer == event.Writer:
				mark = "●"
			case l.first < i && i < l.last:
				mark = "│"
			}
			graph += colours.ofWriter(l.writer, mark)
		}
		subject := event.Commit[:min(7, len(event.Commit))]
		if event.Path != "" {
			subject = typed(event.Path)
		}
		what := fmt.Sprintf("%-7s %s", event.Kind, strings.TrimSpace(subject+"  "+text.Name(event.Detail)))
		if width > 0 {
			what = text.Clip(what, max(20, width-len("15:04:05")-len(lanes)-nameWidth-3))
		}
		name := fmt.Sprintf("%-*s", nameWidth, text.Name(cmp.Or(event.Writer, "?")))
		c.printf("%s %s %s %s\n", colours.paint(dim, event.Time.Local().Format(time.TimeOnly)), graph, colours.ofWriter(event.Writer, name), what)
	}
}
