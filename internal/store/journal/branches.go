package journal

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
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
	Ended  string `json:"ended,omitempty"`
	Merged bool   `json:"merged,omitempty"` // it has ended because its base has its work

	Place  Place `json:"place,omitempty"`  // unless it is Held, Writer is the last who had it
	Parked bool  `json:"parked,omitempty"` // it is listed until somebody takes it up
	Made   bool  `json:"made,omitempty"`   // cotenant made its ref, and deletes that once it is merged
	// Stacked is set while the commits up to Fork are another branch's, which an update leaves behind.
	// Base is that branch until it ends.
	Stacked bool `json:"stacked,omitempty"`
	// Replaced holds the tips whose commits an update has made again since the last push.
	Replaced []string `json:"replaced,omitempty"`
	// Followed sums up what the last pull compared the branch with, so that the next need not do it again.
	Followed string `json:"followed,omitempty"`
}

// Ref is the branch's full name.
func (b Branch) Ref() string { return "refs/heads/" + b.Name }

// Touches reports whether the branch changes any of some files.
func (b Branch) Touches(paths ...string) bool {
	return slices.ContainsFunc(b.Changes, func(change git.Change) bool { return slices.Contains(paths, change.Path) })
}

type branchesFile struct {
	Branches BranchList `json:"branches,omitempty"`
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

// AllBranches lists every record: also those of branches that are off the disk, or have ended.
func (j *Journal) AllBranches() BranchList {
	file, err := j.loadBranches()
	if err != nil {
		j.damaged(err)
	}
	return file.Branches
}

// NameBranchFiles has a repository call files by the names that the branches on disk have given them.
func (j *Journal) NameBranchFiles(repo *git.Repo) {
	repo.CountNamesOf(j.branchesPath(), func() (changes []git.Change) {
		file, _ := j.loadBranches() // whoever needs the branches themselves reports a damaged record
		for _, branch := range file.Branches.OnDisk() {
			changes = append(changes, branch.Changes...)
		}
		return changes
	})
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
	_, hasOwn := file.Branches.of(writer)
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

// Branches lists the branches that are on disk, by name.
func (j *Journal) Branches() BranchList { return j.AllBranches().OnDisk() }

// BranchOf returns the branch that a writer has, if any. A subagent without one works on its parent's.
func (j *Journal) BranchOf(writer string) (Branch, bool) {
	branches := j.Branches()
	if own, has := branches.of(writer); has || len(branches) == 0 {
		return own, has
	}
	return branches.of(j.sessionOf(writer))
}

// StackOf returns the branch that a writer has, if any, after all that it stands on.
func (j *Journal) StackOf(writer string) BranchList {
	if top, has := j.BranchOf(writer); has {
		return j.Branches().Stack(top)
	}
	return nil
}

// LostBranchOf returns the branch that a writer has lost without being told, if any.
func (j *Journal) LostBranchOf(writer string) (Branch, bool) {
	branch, found := j.AllBranches().of(writer)
	return branch, found && branch.Ended != ""
}

// PutBranches stores branches, as BranchList.With describes.
func (j *Journal) PutBranches(branches ...Branch) error {
	if len(branches) == 0 {
		return nil
	}
	return j.changeBranches(func(file *branchesFile) {
		file.Branches = file.Branches.With(branches...)
		for _, branch := range lists.Filter(branches, func(b Branch) bool { return b.Place == Held }) {
			file.Forgotten = slices.DeleteFunc(file.Forgotten, func(name string) bool { return name == branch.Writer })
		}
	})
}

// RenameBranch follows a rename that git has made. The remote does not have the new name yet.
func (j *Journal) RenameBranch(old, name string) error {
	return j.changeBranches(func(file *branchesFile) {
		for i, branch := range file.Branches {
			if branch.Name == old && branch.Ended == "" {
				file.Branches[i].Name, file.Branches[i].Pushed = name, ""
			}
			if branch.Base == (Branch{Name: old}).Ref() {
				file.Branches[i].Base = Branch{Name: name}.Ref()
			}
		}
		file.Branches = file.Branches.With()
	})
}

// NoteFollowed stores the Followed of some branches, by name.
func (j *Journal) NoteFollowed(followed map[string]string) error {
	if len(followed) == 0 {
		return nil
	}
	return j.changeBranches(func(file *branchesFile) {
		for i, branch := range file.Branches {
			file.Branches[i].Followed = cmp.Or(followed[branch.Name], branch.Followed)
		}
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
				file.Branches[i].Pushed, file.Branches[i].Replaced = commit, nil
			}
		}
	})
}
