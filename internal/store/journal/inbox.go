package journal

import (
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
)

// An inbox holds notices until their writer's next event at which its agent takes context.
type inbox struct {
	Text string `json:"text"`
}

const largestInbox = 4000

// Tell leaves a notice for a writer, unless the same one is waiting.
func (j *Journal) Tell(name, notice string) error {
	return record.Change(j.WriterFile(name, "notice"), func(error) {}, func(waiting *inbox) error {
		if len(waiting.Text) < largestInbox && !strings.Contains(waiting.Text, notice) {
			waiting.Text = strings.TrimPrefix(waiting.Text+"\n"+notice, "\n")
		}
		return nil
	})
}

// TakeNotices returns the notices that wait for a writer, and forgets them.
func (j *Journal) TakeNotices(name string) (notices string, err error) {
	file := j.WriterFile(name, "notice")
	if waiting, _, _ := record.Load[inbox](file); waiting.Text == "" {
		return "", nil
	}
	err = record.Change(file, func(error) {}, func(waiting *inbox) error {
		notices, waiting.Text = waiting.Text, ""
		return nil
	})
	return notices, err
}
