package blame

import (
	"cmp"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Session is what an author was part of. What is not known is "".
type Session struct {
	Agent, ID string
	Task      journal.Task
}

// Sessions looks authors up, and reads each writer's records once.
type Sessions struct {
	w       *workspace.Workspace
	writers map[string]journal.Writer
	tasks   map[string][]journal.Task
}

// NewSessions starts with none read.
func NewSessions(w *workspace.Workspace) *Sessions {
	return &Sessions{w, map[string]journal.Writer{}, map[string][]journal.Task{}}
}

// Of returns the session and the task that an author had in its turn.
func (s *Sessions) Of(author journal.Author) Session {
	if _, read := s.writers[author.Writer]; !read {
		s.writers[author.Writer] = s.w.Journal.Writer(author.Writer)
		s.tasks[author.Writer] = s.w.Journal.Tasks(author.Writer)
	}
	known, task := s.writers[author.Writer], journal.TaskIn(s.tasks[author.Writer], author.Turn)
	return Session{cmp.Or(known.Hooked, known.Agent), cmp.Or(task.Session, known.Session), task}
}
