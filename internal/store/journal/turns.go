package journal

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Turn is one stretch of a writer's work, from a checkpoint to the next.
type Turn struct {
	Number   int
	Task     Task // the prompt or the label that opened it
	Time     time.Time
	Head     string // the commit when it began
	Boundary *int
	Paths    []string
	Gaps     []string // what it may have changed unseen
	// Continues tells OpenTurn that the turn goes on with the previous task.
	Continues bool
}

// A turn's file is a log, so that parallel calls can add to it.
type turnLine struct {
	Prompt       string    `json:"label,omitempty"` // as taskLine's
	Label        string    `json:"public_label,omitempty"`
	Time         time.Time `json:"time,omitzero"`
	Head         string    `json:"head,omitempty"`
	Boundary     *int      `json:"boundary,omitempty"`
	DropBoundary bool      `json:"drop_boundary,omitempty"`
	Paths        []string  `json:"paths,omitempty"`
	Gap          string    `json:"gap,omitempty"`
}

func (j *Journal) turnLog(writer string, number int) record.Log[turnLine] {
	return record.Log[turnLine]{
		Path:    filepath.Join(j.writerDir(j.sessionOf(writer)), "turns", strconv.Itoa(number)+".jsonl"),
		Damaged: j.damaged,
	}
}

func (j *Journal) turnNumbers(writer string) []int {
	var numbers []int
	for _, file := range record.Files(filepath.Join(j.writerDir(j.sessionOf(writer)), "turns"), ".jsonl") {
		if number, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(file), ".jsonl")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func (j *Journal) lastTurn(writer string) int { return slices.Max(append(j.turnNumbers(writer), 0)) }

// Turn returns the number of a writer's present turn, or 0.
func (j *Journal) Turn(writer string) int { return j.Writer(j.sessionOf(writer)).Turn }

// OpenTurn starts a writer's next turn, or the turn with the given number if that is later.
// Only the last keep turns are remembered.
func (j *Journal) OpenTurn(writer string, turn Turn, keep int) (int, error) {
	state, err := j.Touch(j.sessionOf(writer), func(w *Writer) { w.Turn, w.InTurn = max(w.Turn+1, turn.Number), true })
	if err != nil {
		return 0, err
	}
	task := turn.Task
	task.Time, task.Turn, task.Session = turn.Time, state.Turn, state.Session
	opening := turnLine{Prompt: task.prompt, Label: task.Label, Time: turn.Time, Head: turn.Head, Boundary: turn.Boundary}
	if _, err := j.turnLog(writer, state.Turn).Append(opening); err != nil {
		return 0, err
	}
	if followsUp := task.isFollowUp() && j.Task(state.Name).prompt != "" && state.Turn > 1; !turn.Continues && !followsUp {
		if err := j.AddTask(state.Name, task); err != nil {
			return 0, err
		}
	}
	for _, number := range j.turnNumbers(writer) {
		if number <= state.Turn-keep {
			_ = disk.Remove(j.turnLog(writer, number).Path) // the next turn tries again
		}
	}
	return state.Turn, nil
}

func (j *Journal) addToTurn(writer string, number int, line turnLine) error {
	log := j.turnLog(writer, number)
	if !disk.Exists(log.Path) {
		return nil
	}
	_, err := log.Append(line)
	return err
}

// AddTurnPaths notes that a turn changed paths.
func (j *Journal) AddTurnPaths(writer string, number int, paths []string) error {
	return j.addToTurn(writer, number, turnLine{Paths: paths})
}

// AddTurnGap notes something that a rewind of the turn cannot cover.
func (j *Journal) AddTurnGap(writer string, number int, gap string) error {
	return j.addToTurn(writer, number, turnLine{Gap: gap})
}

// DropBoundaries forgets the conversation boundaries of the turns from first on.
func (j *Journal) DropBoundaries(writer string, first int) error {
	for _, turn := range j.Turns(writer, first) {
		if turn.Boundary != nil {
			if err := j.addToTurn(writer, turn.Number, turnLine{DropBoundary: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Turns lists a writer's turns from first on, oldest first.
func (j *Journal) Turns(writer string, first int) []Turn {
	var turns []Turn
	session := j.sessionOf(writer)
	for _, number := range j.turnNumbers(writer) {
		if number < first {
			continue
		}
		turn := Turn{Number: number, Paths: []string{}}
		for _, line := range j.turnLog(writer, number).Read(1 << 30) {
			switch {
			case !line.Time.IsZero():
				turn.Time, turn.Head, turn.Boundary = line.Time, line.Head, line.Boundary
				turn.Task = Task{Time: line.Time, Turn: number, Label: line.Label, prompt: line.Prompt, owner: session}
			case line.DropBoundary:
				turn.Boundary = nil
			case line.Gap != "":
				turn.Gaps = append(turn.Gaps, line.Gap)
			}
			turn.Paths = append(turn.Paths, line.Paths...)
		}
		slices.Sort(turn.Paths)
		turn.Paths = slices.Compact(turn.Paths)
		turns = append(turns, turn)
	}
	return turns
}

// WriterFile is where another package may keep one record about a writer.
func (j *Journal) WriterFile(writer, name string) string {
	return filepath.Join(j.writerDir(writer), name+".json")
}
