package journal

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Prompt is a stored prompt or label, and the writer that it is stored for.
type Prompt struct {
	Writer string
	Task   Task
}

// Prompts lists every stored prompt and label, once for each writer.
func (j *Journal) Prompts() (prompts []Prompt) {
	for _, known := range j.WritersSince(time.Time{}) {
		seen := map[string]bool{"": true}
		add := func(task Task) {
			if text := cmp.Or(task.prompt, task.Label); !seen[text] {
				seen[text], prompts = true, append(prompts, Prompt{known.Name, task})
			}
		}
		for _, line := range j.taskLog(known.Name).Read(2 * tasksLimit) {
			add(line.of(known.Name))
		}
		if known.Parent == "" {
			for _, turn := range j.Turns(known.Name, 0) {
				add(turn.Task)
			}
		}
		add(known.oldTask())
	}
	return prompts
}

// withoutLabel cuts the note of a Checkpoint event, "turn N LABEL", after the number.
func withoutLabel(note string) string {
	words := strings.SplitN(note, " ", 3)
	return strings.Join(words[:min(len(words), 2)], " ")
}

// withoutOldPrompts takes prompts out of a timeline's events. Earlier releases put them in the note of a Checkpoint,
// and gave that event no Turn.
func withoutOldPrompts(events []Event) []Event {
	for i, event := range events {
		if event.Kind == Checkpoint && event.Turn == 0 {
			events[i].Note = withoutLabel(event.Note)
		}
	}
	return events
}

// ForgetPrompts removes every stored prompt and label.
func (j *Journal) ForgetPrompts() error {
	var errs []error
	for _, known := range j.WritersSince(time.Time{}) {
		for _, number := range j.turnNumbers(known.Name) {
			errs = append(errs, j.turnLog(known.Name, number).Rewrite(func(all []turnLine) []turnLine {
				for i := range all {
					all[i].Prompt, all[i].Label = "", ""
				}
				return all
			}))
		}
		errs = append(errs, disk.Remove(j.taskLog(known.Name).Path), j.forgetOldPrompt(known))
		// A waiting notice may quote a neighbour's label.
		errs = append(errs, disk.Remove(j.WriterFile(known.Name, "notice")))
	}
	return errors.Join(append(errs, j.EditTimeline(func(e *Event) {
		if e.Kind == Checkpoint {
			e.Note = withoutLabel(e.Note)
		}
	}))...)
}

// forgetOldPrompt removes the prompt that earlier releases kept in a writer's record.
func (j *Journal) forgetOldPrompt(known Writer) error {
	if known.OldPrompt == (sealed{}) {
		return nil
	}
	file := j.writerFile(known.Name)
	err := record.Change(file, j.damaged, func(stored *Writer) error { stored.OldPrompt = sealed{}; return nil })
	_ = os.Chtimes(file, known.Seen, known.Seen) // or it would count as at work again
	return err
}
