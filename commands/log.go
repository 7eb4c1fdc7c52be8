package commands

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/provenance"
)

func (c *call) log() error {
	options := provenance.LogOptions{
		Paths: c.args, Limit: c.Int("limit"), SinceStart: c.String("since") == "start", Writer: c.String("writer"),
	}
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

// A moment is one row of the timeline: an event, or a run of like events folded together.
type moment struct {
	provenance.Event
	files int
}

// foldEvents makes one row of a long run of events that differ only in their paths.
func foldEvents(events []provenance.Event) []moment {
	const long = 4
	var moments []moment
	for len(events) > 0 {
		first, paths := events[0], map[string]bool{}
		dir := path.Dir(first.Path)
		for _, e := range events {
			alike := e.Writer == first.Writer && e.Kind == first.Kind && e.Detail == first.Detail
			if e.Path == "" || paths[e.Path] || !alike || e.Time.Sub(first.Time) > time.Minute {
				break
			}
			for paths[e.Path] = true; dir != "." && !strings.HasPrefix(e.Path, dir+"/"); {
				dir = path.Dir(dir)
			}
		}
		next := moment{first, 1}
		if len(paths) > long {
			next.Path, next.files = dir, len(paths)
		}
		moments, events = append(moments, next), events[next.files:]
	}
	return moments
}

// A lane is the stretch of a column from one writer's first moment to its last.
type lane struct {
	writer              string
	column, first, last int
}

// layLanes gives each writer the leftmost free column, and returns the lanes and the number of columns.
func layLanes(moments []moment) (lanes []lane, columns int) {
	const mostColumns = 12
	for i, m := range moments {
		if at := slices.IndexFunc(lanes, func(l lane) bool { return l.writer == m.Writer }); at >= 0 {
			lanes[at].last = i
		} else {
			lanes = append(lanes, lane{writer: m.Writer, first: i, last: i})
		}
	}
	for i := range lanes {
		l := &lanes[i]
		taken := func(other lane) bool { return other.column == l.column && other.last > l.first }
		for l.column < mostColumns-1 && slices.ContainsFunc(lanes[:i], taken) {
			l.column++
		}
		columns = max(columns, l.column+1)
	}
	return lanes, columns
}

func drawLanes(colours palette, lanes []lane, columns, row int, m moment) string {
	cells := slices.Repeat([]string{" "}, columns)
	for _, l := range lanes {
		switch {
		case l.writer == m.Writer && m.Commit != "":
			cells[l.column] = colours.ofWriter(l.writer, "◆")
		case l.writer == m.Writer:
			cells[l.column] = colours.ofWriter(l.writer, "●")
		case l.first < row && row < l.last && cells[l.column] == " ":
			cells[l.column] = colours.ofWriter(l.writer, "│")
		}
	}
	return strings.Join(cells, "")
}

// describe returns what a moment concerns, and what there is to say of it.
func (m moment) describe(typed func(string) string) (subject, detail string) {
	detail = m.Detail
	// The row already shows an entry's stamp.
	if when, rest, found := strings.Cut(detail, " "+m.Writer+": "); found {
		if _, err := time.Parse(time.RFC3339, when); err == nil {
			detail = rest
		}
	}
	switch {
	case m.files > 1:
		subject = fmt.Sprintf("%s/ (%d files)", typed(m.Path), m.files)
	case m.Path != "":
		subject = typed(m.Path)
	default:
		subject = m.Commit[:min(7, len(m.Commit))]
	}
	return subject, text.Name(detail)
}

func (c *call) printTimeline(timeline *provenance.Timeline) {
	if len(timeline.Events) == 0 {
		c.say("nothing has happened")
	}
	moments := foldEvents(timeline.Events)
	lanes, columns := layLanes(moments)
	nameWidth, kindWidth := 0, 0
	for _, m := range moments {
		nameWidth, kindWidth = max(nameWidth, min(16, text.Width(cmp.Or(m.Writer, "?")))), max(kindWidth, len(m.Kind))
	}
	colours, typed, width, day := c.palette(), c.typed(timeline.Root), c.width(), ""
	tasks := map[string]string{}
	for i, m := range moments {
		if date := m.Time.Local().Format("Mon 2 Jan 2006"); date != day {
			day = date
			c.printf("%s\n", colours.paint(bold, day))
		}
		name := text.Name(cmp.Or(m.Writer, "?"))
		if c.IsSet("writer") && m.Task != "" && m.Task != tasks[m.Writer] {
			tasks[m.Writer] = m.Task
			c.printf("%s\n", colours.paint(bold, c.fit("task: "+text.Name(m.Task))))
		}
		subject, detail := m.describe(typed)
		if c.IsSet("writer") && m.Kind == "checkpoint" { // the heading has its label
			detail = strings.TrimSpace(strings.TrimSuffix(detail, m.Task))
		}
		if subject != "" && detail != "" {
			detail = "  " + detail
		}
		if width > 0 {
			room := max(20, width-len(time.TimeOnly)-columns-nameWidth-kindWidth-4)
			name, subject = text.Clip(name, nameWidth), text.ClipStart(subject, room)
			if detail = text.Clip(detail, room-text.Width(subject)); strings.Trim(detail, " …") == "" {
				detail = ""
			}
		}
		if m.Commit != "" {
			subject = colours.paint(yellow, subject)
		} else {
			detail = colours.paint(dim, detail)
		}
		when := colours.paint(dim, m.Time.Local().Format(time.TimeOnly))
		who, kind := colours.ofWriter(m.Writer, text.Pad(name, nameWidth)), text.Pad(text.Name(m.Kind), kindWidth)
		c.printf("%s %s %s %s %s%s\n", when, drawLanes(colours, lanes, columns, i, m), who, kind, subject, detail)
	}
}
