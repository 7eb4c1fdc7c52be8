package journal

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A Task is what a writer was asked to do from one turn on. Tasks outlast the turns, which are kept only for a rewind.
type Task struct {
	Time    time.Time `json:"time"`
	Turn    int       `json:"turn"`
	Session string    `json:"session,omitempty"`
	Text    string    `json:"text,omitempty"`
}

const tasksLimit = 512 << 10

func (j *Journal) taskLog(writer string) record.Log[Task] {
	return record.Log[Task]{Path: filepath.Join(j.dir, "tasks", record.Name(writer)+".jsonl"), Damaged: j.damaged}
}

func (j *Journal) addTask(writer string, task Task) error {
	size, err := j.taskLog(writer).Append(task)
	if err != nil || size < tasksLimit {
		return err
	}
	return j.taskLog(writer).Rewrite(func(all []Task) []Task { return all[len(all)/4:] })
}

// Tasks lists a writer's tasks, oldest first. A subagent that was given none of its own has its parent's.
func (j *Journal) Tasks(writer string) []Task {
	if known := j.Writer(writer); known.Parent != "" && known.Task != "" {
		return []Task{{Time: known.Started, Session: known.Session, Text: known.Task}}
	}
	writer = j.sessionOf(writer)
	tasks := j.taskLog(writer).Read(2 * tasksLimit)
	if len(tasks) == 0 { // format 1 has only the turns
		for _, turn := range j.Turns(writer, 0) {
			tasks = append(tasks, Task{Time: turn.Time, Turn: turn.Number, Text: turn.Label})
		}
	}
	return tasks
}

// TaskIn returns the task that was current in a turn, or the zero Task.
func TaskIn(tasks []Task, turn int) Task {
	for _, task := range slices.Backward(tasks) {
		if task.Turn <= turn {
			return task
		}
	}
	return Task{}
}

// ForgetTasks removes a writer's tasks from before a time.
func (j *Journal) ForgetTasks(writer string, before time.Time) error {
	return j.taskLog(writer).Rewrite(func(all []Task) []Task {
		return slices.DeleteFunc(all, func(task Task) bool { return task.Time.Before(before) })
	})
}
