package journal

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Resolution is what is stored of a conflict being settled.
type Resolution struct {
	Branch   string `json:"branch"`
	Head     string `json:"head"` // the branch's tip when it began
	Upstream string `json:"upstream"`
	Writer   string `json:"writer"`
	Aside    bool   `json:"aside,omitempty"` // the branch is one that a writer has taken
	// Becomes is the record that such a branch has once the conflict is settled, but for its tip and its changes.
	Becomes *Branch `json:"becomes,omitempty"`
	// Left holds each conflicted file as git left it on stopping at the commit Stop.
	Left map[string]snapshot.Version `json:"left,omitempty"`
	Stop string                      `json:"stop,omitempty"`
}

// ResolutionDir is the scratch worktree, in which pull --resolve lets somebody settle a conflict.
func (j *Journal) ResolutionDir() string { return filepath.Join(filepath.Dir(j.dir), "resolve") }

func (j *Journal) resolutionFile() string { return j.ResolutionDir() + ".json" }

// OpenResolution returns the resolution that is open, if one is. It takes no lock, and changes nothing.
func (j *Journal) OpenResolution() (begun Resolution, open bool, err error) {
	begun, found, err := record.Load[Resolution](j.resolutionFile())
	return begun, found && disk.Exists(filepath.Join(j.ResolutionDir(), ".git")), err
}

// SaveResolution stores the open resolution durably.
func (j *Journal) SaveResolution(begun Resolution) error {
	return record.SaveDurably(j.resolutionFile(), begun)
}

// ForgetResolution removes the record, but not the scratch worktree.
func (j *Journal) ForgetResolution() error { return disk.Remove(j.resolutionFile()) }

// NoteSharedRoot stores what SharedRootOf returns.
func (j *Journal) NoteSharedRoot(root string) error {
	return disk.Publish(j.ResolutionDir()+".root", []byte(root))
}

// SharedRootOf returns the root of the shared tree if root is that of a scratch worktree, and else "".
func SharedRootOf(root string) string {
	if !strings.HasSuffix(filepath.ToSlash(root), "/cotenant/resolve") {
		return ""
	}
	shared, _ := os.ReadFile(root + ".root")
	return string(shared)
}
