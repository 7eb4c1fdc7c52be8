package commands

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging"
)

func (c *call) resolveSpec() spec {
	return spec{
		name: "resolve", args: "[FILE[:LINE[-LINE]]...]", most: -1, run: c.resolve,
		usage: "settle lines that two writers have changed",
		about: "With neither --keep nor --give it shows each overlap side by side, and at a terminal asks.",
		flags: []cli.Flag{
			textFlag("keep", "give the lines the version of `WRITER`, and make them its own"),
			textFlag("give", "leave the lines as they are on disk, and make them those of `WRITER`"),
			boolFlag("take", "as an agent, overrule another active writer or the person"),
		},
		example: "cotenant resolve",
	}
}

func (c *call) resolve() error {
	if err := c.atMostOne("keep", "give"); err != nil {
		return err
	}
	if c.IsSet("keep") || c.IsSet("give") {
		options := staging.SettleOptions{Places: c.args, Keep: c.String("keep"), Give: c.String("give"),
			Take: c.Bool("take")}
		settled, err := staging.Settle(c.ctx, c.caller, options)
		return show(c, settled, err, func() { c.showSettled(settled) })
	}
	list, err := staging.Overlaps(c.ctx, c.caller, c.args)
	if err == nil && !c.json && len(list.Overlaps) > 0 && c.canAsk() {
		return c.askAbout(list)
	}
	return show(c, list, err, func() { c.showOverlaps(list) })
}

func (c *call) canAsk() bool {
	file, isFile := c.stdin.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && c.width() > 0
}

func (c *call) showOverlaps(list *staging.OverlapList) {
	if len(list.Overlaps) == 0 {
		c.say("no overlaps")
		return
	}
	for _, overlap := range list.Overlaps {
		c.showOverlap(list.Root, overlap)
		c.say("")
	}
	first := list.Overlaps[0]
	command := "cotenant resolve " + text.Quote(c.placeOf(list.Root, first))
	for _, side := range first.Sides {
		c.say("%s", c.pasteable(fmt.Sprintf("to keep the version of %s: %s --keep %s",
			writer.Label(side.Writer), command, text.Quote(nameOf(side)))))
	}
	c.say("--give WRITER leaves the lines as they are on disk, and makes them that writer's")
}

func nameOf(side staging.Side) string { return cmp.Or(side.Writer, writer.Person) }

// placeOf spells an overlap's place as resolve takes it.
func (c *call) placeOf(root string, overlap staging.Overlap) string {
	dir, _ := c.caller.Directory() // the command has worked there
	path := relativeTo(dir, root, overlap.Path)
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	switch {
	case overlap.Whole:
		return path
	case overlap.Last > overlap.First:
		return fmt.Sprintf("%s:%d-%d", path, overlap.First, overlap.Last)
	}
	return fmt.Sprintf("%s:%d", path, overlap.First)
}

func (c *call) showOverlap(root string, overlap staging.Overlap) {
	c.printf("%s\n", c.palette().paint(bold, text.Name(c.placeOf(root, overlap))))
	cells := func(lines []string) []string {
		switch {
		case overlap.Whole:
			return []string{"(not text)"}
		case len(lines) == 0:
			return []string{"(no lines)"}
		}
		return lines
	}
	columns := []column{{title: "committed", lines: cells(overlap.Committed)}}
	for _, side := range overlap.Sides {
		title := writer.Label(side.Writer)
		if side.OnDisk {
			title += " (on disk)"
		}
		columns = append(columns, column{title: title, writer: side.Writer, lines: cells(side.Lines)})
	}
	c.showColumns(columns)
}

// askAbout collects the person's answers, and then carries them out from the bottom up, as a change moves the lines
// below it.
func (c *call) askAbout(list *staging.OverlapList) error {
	input := bufio.NewScanner(c.stdin)
	var answers []staging.SettleOptions
	for _, overlap := range list.Overlaps {
		c.showOverlap(list.Root, overlap)
		answer, more := c.askOne(input, overlap)
		if c.ctx.Err() != nil {
			return failure.New(failure.General, "interrupted; nothing was changed")
		}
		if !more {
			break
		}
		if answer.Keep != "" || answer.Give != "" {
			answer.Places, answer.Only = []string{c.placeOf(list.Root, overlap)}, &overlap
			answer.Take = c.Bool("take")
			answers = append(answers, answer)
		}
		c.say("")
	}
	if len(answers) == 0 {
		c.say("nothing was changed")
	}
	for _, answer := range slices.Backward(answers) {
		settled, err := staging.Settle(c.ctx, c.caller, answer)
		if err != nil {
			return err
		}
		c.showSettled(settled)
	}
	return nil
}

// askOne returns the answer for one overlap, which is empty if it is skipped. It reports false if no more should be
// asked.
func (c *call) askOne(input *bufio.Scanner, overlap staging.Overlap) (answer staging.SettleOptions, more bool) {
	var choices []string
	for i, side := range overlap.Sides {
		choices = append(choices, fmt.Sprintf("%d %s", i+1, text.Name(writer.Label(side.Writer))))
	}
	for {
		c.printf("keep whose? %s; g1, g2: give what is on disk; s skip; q stop: ", strings.Join(choices, ", "))
		typed, answered := c.readLine(input)
		if !answered || typed == "q" {
			return answer, false
		}
		if typed == "s" || typed == "" {
			return answer, true
		}
		digits, gives := strings.CutPrefix(typed, "g")
		number, err := strconv.Atoi(strings.TrimSpace(digits))
		switch {
		case err != nil || number < 1 || number > len(overlap.Sides):
		case gives:
			return staging.SettleOptions{Give: nameOf(overlap.Sides[number-1])}, true
		default:
			return staging.SettleOptions{Keep: nameOf(overlap.Sides[number-1])}, true
		}
	}
}

// readLine waits for a line, and reports false at the end of the input or on an interrupt.
func (c *call) readLine(input *bufio.Scanner) (string, bool) {
	read := make(chan bool, 1)
	go func() { read <- input.Scan() }()
	select {
	case answered := <-read:
		return strings.ToLower(strings.TrimSpace(input.Text())), answered
	case <-c.ctx.Done():
		return "", false
	}
}

func (c *call) showSettled(settled *staging.Settled) {
	const mostListed = 20
	for _, overlap := range settled.Overlaps[:min(len(settled.Overlaps), mostListed)] {
		c.say("%s now belongs to %s", text.Name(c.placeOf(settled.Root, overlap)), writer.Label(settled.Writer))
	}
	if rest := len(settled.Overlaps) - mostListed; rest > 0 {
		c.say("so do %d more", rest)
	}
	typed := c.typed(settled.Root)
	for _, saved := range settled.Backups[:min(len(settled.Backups), mostListed)] {
		c.say("%s with the version of %s is the backup %s", typed(saved.Path), writer.Label(saved.Writer),
			text.Short(saved.ID))
	}
}
