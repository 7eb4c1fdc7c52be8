package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Tip is a local branch, a tag, or one stash.
type Tip struct {
	Ref        string `json:"ref"`
	ID         string `json:"id"`
	Subject    string `json:"subject,omitempty"` // of a stash
	CheckedOut bool   `json:"-"`
}

const stashRef = "refs/stash"

// IsStash reports whether the tip is an entry of the stash list.
func (t Tip) IsStash() bool { return t.Ref == stashRef }

// Tips lists the local branches, the tags and the stashes.
func (r *Repo) Tips(ctx context.Context) ([]Tip, error) {
	const format = "--format=%(objectname) %(refname) %(HEAD)"
	listing, err := r.Git("for-each-ref", format, "refs/heads", "refs/tags", stashRef).Line(ctx)
	if err != nil {
		return nil, err
	}
	var tips []Tip
	hasStash := false
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); fields[1] == stashRef {
			hasStash = true
		} else {
			tips = append(tips, Tip{Ref: fields[1], ID: fields[0], CheckedOut: len(fields) > 2})
		}
	}
	if !hasStash {
		return tips, nil
	}
	stashes, err := r.Git("log", "--walk-reflogs", "-z", "--format=%H %gs", stashRef, "--").Fields(ctx)
	for _, stash := range stashes {
		id, subject, _ := strings.Cut(stash, " ")
		tips = append(tips, Tip{Ref: stashRef, ID: id, Subject: subject})
	}
	return tips, err
}

// TipsDigest changes whenever Tips would. It starts no process.
func (r *Repo) TipsDigest() string {
	sum := sha256.New()
	for _, name := range []string{"refs/heads", "refs/tags", stashRef, "logs/" + stashRef, "reftable/tables.list"} {
		_ = filepath.WalkDir(filepath.Join(r.CommonDir, name), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(file) // one that has just gone changes the digest too
				fmt.Fprintf(sum, "%s\x00%s\x00", file, content)
			}
			return nil
		})
	}
	if packed, err := os.Stat(filepath.Join(r.CommonDir, "packed-refs")); err == nil {
		fmt.Fprint(sum, disk.FingerprintOf(packed))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// PackUnshared writes a pack of the objects that some commits lead to, and neither HEAD nor a remote's branch does.
func (r *Repo) PackUnshared(ctx context.Context, commits []string, to io.Writer) error {
	shared, err := r.Git("rev-parse", "--revs-only", "--not", "--remotes", "HEAD").Output(ctx)
	if err != nil {
		return err
	}
	revisions := append([]byte(strings.Join(commits, "\n")+"\n"), shared...)
	cmd, err := r.Git("pack-objects", "--revs", "--stdout", "-q", "--window=0", "--missing=allow-any").
		Input(revisions).Command(ctx)
	if err != nil {
		return err
	}
	cmd.Stdout = to
	return cmd.Run()
}
