package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Branch is a git branch that a writer has taken. The writer's commits go to the Branch, while HEAD does not move
// and the writer's files stay on disk.
type Branch struct {
	Name   string `json:"name"`
	Writer string `json:"writer"`
	Base   string `json:"base"` // the full name of the ref that it is to be merged into
	// Changes is the part of the branch that has been put on disk: from the commit Fork to the commit Tip.
	Fork    string       `json:"fork"`
	Tip     string       `json:"tip"`
	Changes []git.Change `json:"changes,omitempty"`
	Pushed  string       `json:"pushed,omitempty"` // the last tip that cotenant pushed
	// Ended says how the writer lost the branch, as in "was merged". The record stays until the writer has been told.
	Ended string `json:"ended,omitempty"`
}

// Ref is the branch's full name.
func (b Branch) Ref() string { return "refs/heads/" + b.Name }

// Touches reports whether the branch changes any of some files.
func (b Branch) Touches(paths ...string) bool {
	return slices.ContainsFunc(b.Changes, func(change git.Change) bool { return slices.Contains(paths, change.Path) })
}

type branchesFile struct {
	Branches []Branch `json:"branches,omitempty"`
	// Forgotten lists the writers who may have had a branch when the record was damaged, and have not said since.
	Forgotten []string `json:"forgotten,omitempty"`
	// Restarted tells a record that was begun again from the damaged one, which reads as having no branches.
	Restarted bool `json:"restarted,omitempty"`
}

func (j *Journal) branchesPath() string { return filepath.Join(j.dir, "branches.json") }

// branchesWitness is an empty file that is made once the record exists. It lies beside the journal, to outlast that too.
func (j *Journal) branchesWitness() string { return filepath.Join(filepath.Dir(j.dir), "had-branches") }

// loadBranches takes an empty or deleted record for a damaged one, as it is never left so.
func (j *Journal) loadBranches() (branchesFile, error) {
	existed := disk.Exists(j.branchesWitness()) // first, as the record may be made just now
	file, found, err := record.Load[branchesFile](j.branchesPath())
	if err != nil || found {
		return file, err
	}
	if info, statErr := os.Stat(j.branchesPath()); statErr == nil && info.Size() == 0 {
		err = failure.New(failure.Corrupt, "%s is damaged: it is empty", j.branchesPath())
	} else if existed {
		err = failure.New(failure.Corrupt, "%s has been deleted", j.branchesPath())
	}
	return file, err
}

func (j *Journal) allBranches() []Branch {
	file, err := j.loadBranches()
	if err != nil {
		j.damaged(err)
	}
	return file.Branches
}

// ErrBranchForgotten reports that a writer may have a branch of which the record has been lost.
var ErrBranchForgotten = errors.New("the record of who has which branch was damaged")

// CheckBranchKnown fails if it cannot be told which branch a writer has, if any. PutBranches ends ErrBranchForgotten.
func (j *Journal) CheckBranchKnown(writer string) error {
	file, err := j.loadBranches()
	if isDamage(err) {
		return ErrBranchForgotten
	} else if err != nil || len(file.Forgotten) == 0 {
		return err
	}
	_, hasOwn := find(file.Branches, writer)
	if !hasOwn && (slices.Contains(file.Forgotten, writer) || slices.Contains(file.Forgotten, j.sessionOf(writer))) {
		return ErrBranchForgotten
	}
	return nil
}

func isDamage(err error) bool {
	return failure.Is(err, failure.Corrupt) && !errors.Is(err, record.ErrNewer)
}

// changeBranches edits the record. A damaged one starts again, with every writer's branch forgotten.
func (j *Journal) changeBranches(edit func(*branchesFile)) error {
	err := record.ChangeDurably(j.branchesPath(), func(error) {}, func(file *branchesFile) error {
		if _, err := j.loadBranches(); isDamage(err) {
			file.Restarted = true
			for _, known := range j.WritersSince(time.Time{}) {
				file.Forgotten = append(file.Forgotten, known.Name)
			}
		}
		edit(file)
		return nil
	})
	if err != nil || !disk.Exists(j.branchesPath()) {
		return err
	}
	return disk.EnsureState(j.branchesWitness())
}

// Branches lists the branches that writers have, by name.
func (j *Journal) Branches() []Branch {
	return lists.Filter(j.allBranches(), func(b Branch) bool { return b.Ended == "" })
}

// BranchOf returns the branch that a writer has, if any. A subagent without one works on its parent's.
func (j *Journal) BranchOf(writer string) (Branch, bool) {
	branches := j.Branches()
	if own, has := find(branches, writer); has || len(branches) == 0 {
		return own, has
	}
	return find(branches, j.sessionOf(writer))
}

// LostBranchOf returns the branch that a writer has lost without being told, if any.
func (j *Journal) LostBranchOf(writer string) (Branch, bool) {
	branch, found := find(j.allBranches(), writer)
	return branch, found && branch.Ended != ""
}

func find(branches []Branch, writer string) (Branch, bool) {
	if at := slices.IndexFunc(branches, func(b Branch) bool { return b.Writer == writer }); at >= 0 {
		return branches[at], true
	}
	return Branch{}, false
}

// PutBranches stores each branch as its writer's only branch. A branch without a name leaves the writer with none.
func (j *Journal) PutBranches(branches ...Branch) error {
	if len(branches) == 0 {
		return nil
	}
	return j.changeBranches(func(file *branchesFile) {
		for _, branch := range branches {
			file.Forgotten = slices.DeleteFunc(file.Forgotten, func(name string) bool { return name == branch.Writer })
			file.Branches = slices.DeleteFunc(file.Branches, func(b Branch) bool { return b.Writer == branch.Writer })
			if branch.Name != "" {
				file.Branches = append(file.Branches, branch)
			}
		}
		slices.SortFunc(file.Branches, func(a, b Branch) int { return strings.Compare(a.Name, b.Name) })
	})
}

// NotePushed remembers what was pushed of a branch.
func (j *Journal) NotePushed(name, commit string) error {
	if err := j.NotePublished(commit); err != nil {
		return err
	}
	return j.changeBranches(func(file *branchesFile) {
		for i, branch := range file.Branches {
			if branch.Name == name {
				file.Branches[i].Pushed = commit
			}
		}
	})
}
