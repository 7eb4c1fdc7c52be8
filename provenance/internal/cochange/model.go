package cochange

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/ring"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Model is both matrices, and how far each has learnt.
type Model struct {
	envelope       ring.Envelope
	commits, turns *matrix
	progress       progress
}

type progress struct {
	Tip   string         `json:"tip"`
	Turns map[string]int `json:"turns"` // the last turn learnt, by writer
}

// A Companion is a path that changes with another.
type Companion struct {
	Path     string
	Together int
	Score    float64 // the share of the other path's changes that included this one
}

// File returns where a workspace's model is stored.
func File(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "related.json") }

type identity struct {
	ID string `json:"id"`
}

// Empty returns a model that has learnt nothing. The model is bound to a random name of the repository,
// which unlike a path survives a move.
func Empty(w *workspace.Workspace) (*Model, error) {
	var name string
	err := record.Change(filepath.Join(w.StateDir, "identity.json"), func(error) {}, func(stored *identity) error {
		stored.ID = cmp.Or(stored.ID, rand.Text())
		name = stored.ID
		return nil
	})
	return &Model{
		envelope: ring.Envelope{Path: File(w), Schema: "cotenant.related", Version: 1, BoundTo: name},
		commits:  newMatrix(), turns: newMatrix(), progress: progress{Turns: map[string]int{}},
	}, err
}

// Load opens the stored model, or an empty one if none is stored.
func Load(w *workspace.Workspace) (*Model, error) {
	model, err := Empty(w)
	if err != nil {
		return nil, err
	}
	parts, err := model.envelope.Load()
	if errors.Is(err, fs.ErrNotExist) {
		return model, nil
	} else if err != nil {
		return nil, err
	}
	var commitsOK, turnsOK bool
	model.commits, commitsOK = decodeMatrix(parts["commits"])
	model.turns, turnsOK = decodeMatrix(parts["turns"])
	model.progress, err = record.Unmarshal[progress](parts["progress"])
	if err != nil || !commitsOK || !turnsOK || model.progress.Turns == nil {
		return nil, &ring.EnvelopeError{Path: File(w), Reason: ring.ErrMalformed}
	}
	return model, nil
}

// Extend learns the commits and finished turns that are new, and saves the model if there were any.
func (m *Model) Extend(ctx context.Context, w *workspace.Workspace, saveAnyway bool) error {
	before, _ := record.Marshal(m.progress)
	if err := m.learnCommits(ctx, w.Repo); err != nil {
		return err
	}
	for _, writer := range w.Journal.WritersSince(time.Time{}) {
		for _, turn := range w.Journal.Turns(writer.Name, m.progress.Turns[writer.Name]+1) {
			if turn.Number < writer.Turn || !writer.InTurn {
				m.turns.learn(turn.Paths)
				m.progress.Turns[writer.Name] = turn.Number
			}
		}
	}
	after, err := record.Marshal(m.progress)
	alreadySaved := bytes.Equal(before, after) && !saveAnyway && disk.Exists(m.envelope.Path)
	if err != nil || alreadySaved {
		return err
	}
	return m.envelope.Save(ctx, ring.Parts{"commits": m.commits.encode(), "turns": m.turns.encode(), "progress": after})
}

func (m *Model) learnCommits(ctx context.Context, repo *git.Repo) error {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == m.progress.Tip {
		return err
	}
	span := head
	if m.progress.Tip != "" {
		if grew, _ := repo.IsAncestor(ctx, m.progress.Tip, head); grew { // an error means that the old tip is gone
			span = m.progress.Tip + ".." + head
		} else {
			m.commits = newMatrix()
		}
	}
	m.progress.Tip = head
	if head == "" {
		return nil
	}
	// A lone "/" opens each commit, as no path can be "/".
	fields, err := repo.Git("log", "--reverse", "--no-merges", "--no-renames", "--no-show-signature",
		"--name-only", "--root", "-z", "--format=tformat:/", span, "--").Fields(ctx)
	var paths []string
	for _, field := range append(fields, "/") {
		if field == "/" {
			m.commits.learn(paths)
			paths = paths[:0]
		} else if len(paths) == 0 {
			paths = append(paths, strings.TrimPrefix(field, "\n"))
		} else {
			paths = append(paths, field)
		}
	}
	return err
}

// Companions lists the paths that have changed with path, the most faithful first.
func (m *Model) Companions(path string) []Companion {
	row := map[string]int{}
	m.commits.addRow(path, row)
	m.turns.addRow(path, row)
	var companions []Companion
	for other, together := range row {
		if other != path {
			companions = append(companions, Companion{other, together, float64(together) / float64(row[path])})
		}
	}
	slices.SortFunc(companions, func(a, b Companion) int {
		return cmp.Or(b.Together-a.Together, strings.Compare(a.Path, b.Path))
	})
	return companions
}
