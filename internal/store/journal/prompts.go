package journal

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Prompt is the start of something that a writer was asked, as it is stored.
type Prompt struct {
	Time   time.Time
	Writer string
	Text   string
}

// Prompts lists every stored prompt and turn label, once for each writer.
func (j *Journal) Prompts() []Prompt {
	var prompts []Prompt
	seen := map[Prompt]bool{}
	add := func(when time.Time, writer, text string) {
		if key := (Prompt{Writer: writer, Text: text}); text != "" && !seen[key] {
			seen[key], prompts = true, append(prompts, Prompt{when, writer, text})
		}
	}
	for _, known := range j.WritersSince(time.Time{}) {
		for _, turn := range j.Turns(known.Name, 0) {
			add(turn.Time, j.sessionOf(known.Name), turn.Label)
		}
		for _, task := range j.taskLog(known.Name).Read(2 * tasksLimit) {
			add(task.Time, known.Name, task.Text)
		}
		add(known.Seen, known.Name, known.Task)
	}
	for _, event := range j.Timeline(time.Time{}, timelineLimit, func(e Event) bool { return e.Kind == Checkpoint }) {
		add(event.Time, event.Writer, event.Label())
	}
	return prompts
}

// Label returns the label of the turn that a Checkpoint event opened. Its note is "turn N LABEL".
func (e Event) Label() string { return append(strings.SplitN(e.Note, " ", 3), "", "")[2] }

// ForgetPrompts removes every stored prompt.
func (j *Journal) ForgetPrompts() error {
	var errs []error
	for _, known := range j.WritersSince(time.Time{}) {
		for _, number := range j.turnNumbers(known.Name) {
			errs = append(errs, j.turnLog(known.Name, number).Rewrite(func(all []turnLine) []turnLine {
				for i := range all {
					all[i].Label = ""
				}
				return all
			}))
		}
		errs = append(errs, disk.Remove(j.taskLog(known.Name).Path))
		file := j.writerFile(known.Name)
		errs = append(errs, record.Change(file, j.damaged, func(writer *Writer) error { writer.Task = ""; return nil }))
		_ = os.Chtimes(file, known.Seen, known.Seen) // or it would count as at work again
		// A waiting notice may quote a neighbour's task.
		errs = append(errs, disk.Remove(j.WriterFile(known.Name, "notice")))
	}
	return errors.Join(append(errs, j.EditTimeline(func(e *Event) {
		if e.Kind == Checkpoint {
			e.Note = strings.TrimSpace(strings.TrimSuffix(e.Note, e.Label()))
		}
	}))...)
}
