package provenance

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An Overview is the tree as the person oversees it.
type Overview struct {
	// Tree is what Status returns, but its Writers also has those who have shipped their work and left within a day.
	Tree  *Tree
	Needs []Need               // the most urgent first
	Ways  map[string][]Action  // by writer: what the person can do with that one's work
	Seen  map[string]time.Time // by writer
}

// Oversee costs about as much as Status, and records no more.
func Oversee(ctx context.Context, caller Caller) (*Overview, error) {
	w, end, err := openStatus(ctx, caller)
	if err != nil {
		return nil, err
	}
	defer end()
	var recent []string
	for _, known := range w.Journal.WritersSince(w.Now.Add(-24 * time.Hour)) {
		if w.Heir(known.Name) == known.Name { // a finished subagent's work is its parent's
			recent = append(recent, known.Name)
		}
	}
	tree, err := readTree(ctx, w, recent)
	if err != nil {
		return nil, err
	}
	overview := &Overview{Tree: tree, Ways: map[string][]Action{}, Seen: map[string]time.Time{}}
	advisor := newAdvisor(ctx, w, tree)
	for _, session := range tree.Writers {
		overview.Ways[session.Name] = advisor.waysFor(ctx, session)
		overview.Seen[session.Name] = w.Journal.Writer(session.Name).Seen
	}
	overview.Ways[writer.Person] = advisor.waysForPerson()
	overview.Needs, err = advisor.needs(ctx, overview.Ways)
	return overview, err
}
