package journal

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cotenant/cotenant/internal/store/record"
)

// A Task is what a writer was asked to do from one turn on. Tasks outlast the turns, which are kept only for a rewind.
//
// A prompt may hold a secret, so only For gives its text out. Printing or encoding a Task shows at most the label.
type Task struct {
	Time    time.Time
	Turn    int
	Session string
	// Label is what the writer last gave to checkpoint -m. Anybody may be shown it.
	Label string

	prompt string
	owner  string // the writer who was given the prompt
}

// Prompted returns the task of a writer who has been given a prompt.
func Prompted(prompt string) Task { return Task{prompt: prompt} }

// A Reader is somebody to whom a task is shown. The zero Reader is shown no prompt.
type Reader struct {
	Writer   string
	IsPerson bool
}

// For describes the task to a reader: by the prompt to the person and to the prompt's own writer, and else by the label.
func (t Task) For(reader Reader) string {
	isOwn := reader.Writer != "" && reader.Writer == t.owner
	if t.prompt != "" && (reader.IsPerson || isOwn) {
		return t.prompt
	}
	return t.Label
}

// WithoutPrompt returns the task as other writers know it.
func (t Task) WithoutPrompt() Task {
	t.prompt = ""
	return t
}

// followUpWords are those of a prompt that only answers a question, or says to go on.
var followUpWords = strings.Fields(`a again ahead all and b both c carry continue d do fine fix for go good great
	have i is it keep going lgtm looks make next no nope now of ok okay on please proceed push commit retry right
	same so sounds sure thank thanks that the them then this try y n yeah yep yes you option first second
	ja nein weiter oui non si sí sim não да нет はい 好 好的 是 继续 네`)

// isFollowUp reports whether a prompt such as "yes, do it" says nothing of what the work is for.
func (t Task) isFollowUp() bool {
	words := strings.FieldsFunc(strings.ToLower(t.prompt), func(r rune) bool { return !unicode.IsLetter(r) })
	return t.prompt != "" && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(followUpWords, word) })
}

// String keeps fmt from printing the prompt.
func (t Task) String() string { return t.Label }

// sealed holds a prompt in a record that other packages see, and gives them no way to read it.
type sealed struct{ prompt string }

func (s sealed) MarshalText() ([]byte, error)     { return []byte(s.prompt), nil }
func (s *sealed) UnmarshalText(text []byte) error { s.prompt = string(text); return nil }
func (sealed) String() string                     { return "" }

// oldTask is the task in the writer's own record, if that is of format 2.
func (w Writer) oldTask() Task {
	return Task{Time: w.Started, Session: w.Session, prompt: w.OldPrompt.prompt, owner: w.Name}
}

// A taskLine is a Task as it is stored.
type taskLine struct {
	Time    time.Time `json:"time"`
	Turn    int       `json:"turn"`
	Session string    `json:"session,omitempty"`
	Prompt  string    `json:"text,omitempty"` // earlier releases stored labels here too, which so stay private
	Label   string    `json:"public_label,omitempty"`
}

func (l taskLine) of(writer string) Task {
	return Task{Time: l.Time, Turn: l.Turn, Session: l.Session, Label: l.Label, prompt: l.Prompt, owner: writer}
}

const tasksLimit = 512 << 10

func (j *Journal) taskLog(writer string) record.Log[taskLine] {
	return record.Log[taskLine]{Path: filepath.Join(j.dir, "tasks", record.Name(writer)+".jsonl"), Damaged: j.damaged}
}

// AddTask gives a writer its next task. The last label stands until there is another.
func (j *Journal) AddTask(writer string, task Task) error {
	log := j.taskLog(writer)
	for _, last := range log.Last(1) {
		if task.Label == "" {
			task.Label = last.Label
		}
	}
	size, err := log.Append(taskLine{task.Time, task.Turn, task.Session, task.prompt, task.Label})
	if err != nil || size < tasksLimit {
		return err
	}
	return log.Rewrite(func(all []taskLine) []taskLine { return all[len(all)/4:] })
}

// Task returns a writer's latest task, or the zero Task.
func (j *Journal) Task(writer string) Task {
	if last := j.taskLog(writer).Last(1); len(last) > 0 {
		return last[0].of(writer)
	}
	if j.ParentOf(writer) != "" {
		return j.Writer(writer).oldTask()
	}
	for _, turn := range j.Turns(writer, j.lastTurn(writer)) { // format 1 has only the turns
		return turn.Task
	}
	return Task{}
}

// Tasks lists a writer's tasks, oldest first. A subagent has one: its own, or else its parent's.
func (j *Journal) Tasks(writer string) (tasks []Task) {
	if known := j.Writer(writer); known.Parent != "" {
		if own := j.Task(writer); own.prompt != "" {
			own.Time, own.Turn, own.Session = known.Started, 0, known.Session
			return []Task{own}
		}
	}
	writer = j.sessionOf(writer)
	for _, line := range j.taskLog(writer).Read(2 * tasksLimit) {
		tasks = append(tasks, line.of(writer))
	}
	if len(tasks) == 0 { // format 1 has only the turns
		for _, turn := range j.Turns(writer, 0) {
			tasks = append(tasks, turn.Task)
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
	if known := j.Writer(writer); known.Started.Before(before) {
		if err := j.forgetOldPrompt(known); err != nil {
			return err
		}
	}
	return j.taskLog(writer).Rewrite(func(all []taskLine) []taskLine {
		return slices.DeleteFunc(all, func(task taskLine) bool { return task.Time.Before(before) })
	})
}
