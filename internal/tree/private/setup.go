package private

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace/config"
)

// What try.setup makes among the ignored files is not put right like a command's changes. It stays for as long as both
// it and its counterpart in the shared tree stay as they were. After that the command runs again.

// A preparation is what is stored of the last run of try.setup.
type preparation struct {
	Key string `json:"key"` // a hash of the command, the lock files and the packages left out
	// OnChanges says that the tree held uncommitted changes, which what was made may hold too.
	OnChanges bool               `json:"on_changes,omitempty"`
	Made      map[string]digests `json:"made,omitempty"`
	// Valid says that nothing calls for another run.
	Valid bool `json:"valid"`
}

// digests are those of one ignored path, in the private tree and in the shared one.
type digests struct {
	Here  string `json:"here"`
	There string `json:"there"`
}

func (t *Tree) wantsSetup() bool { return t.w.Config.Try.Setup != "" && !t.exported }

// isPrepared reports whether try.setup made a path, which is to stay as it is.
func (c *checkout) isPrepared(file string) bool {
	_, made := c.tree.state.Setup.Made[file]
	return made && c.path == "." && c.tree.state.Setup.Valid
}

// checkSetup finds whether the last run of try.setup holds for the commit that has just been checked out.
func (t *Tree) checkSetup(ctx context.Context) error {
	last := &t.state.Setup
	if !t.wantsSetup() {
		*last = preparation{}
		return nil
	}
	if t.justSetUp { // what has changed in the shared tree meanwhile is for the next use
		return nil
	}
	key, err := t.setupKey(ctx)
	holdsOthersWork := t.changedHands && last.OnChanges && len(last.Made) > 0
	last.Valid = last.Valid && t.trusted && key == last.Key && !holdsOthersWork
	last.Key = key
	for file, then := range last.Made {
		last.Valid = last.Valid && then == t.digestsOf(file)
	}
	return err
}

func (t *Tree) setupKey(ctx context.Context) (string, error) {
	blobs, err := t.Repo().IndexBlobs(ctx)
	var locks []string
	for file, blob := range blobs {
		name := path.Base(file)
		pinsPython := strings.HasPrefix(name, "requirements") && strings.HasSuffix(name, ".txt")
		if pinsPython || packagers.Of(file) != nil || t.w.Config.Files.Generated.Match(file) {
			locks = append(locks, file+" "+blob.ID)
		}
	}
	slices.Sort(locks)
	// What it made in a copy that lacked some packages must not stay once the tree is to have them.
	return record.Name(fmt.Sprintf("%q %q %q %q", t.w.Config.Try.Setup, locks, t.misfits, t.withheld)), err
}

func (t *Tree) digestsOf(file string) digests {
	copier := t.copier()
	found := digests{Here: copier.Digest(file, t.Repo().Abs(file))}
	if kind, _ := t.top.kindOf(t.w.Repo, file); kind == data || kind == dependencies {
		found.There = copier.Digest(file, t.top.rootOf(file, placement{kind: kind}).From)
	}
	return found
}

// setUp runs try.setup if it is due, and then puts the tracked files and the git directory back as they were.
func (t *Tree) setUp(ctx context.Context, content Content) error {
	if !t.wantsSetup() || t.state.Setup.Valid {
		return nil
	}
	before, err := t.ignoredDigests(ctx)
	if err != nil {
		return err
	}
	if err := t.runSetup(ctx); err != nil {
		return err
	}
	after, err := t.ignoredDigests(ctx)
	if err != nil {
		return err
	}
	for file, was := range before {
		// A change in the shared tree meanwhile is not in the copy, so the earlier digest counts.
		after[file] = digests{Here: after[file].Here, There: was.There}
	}
	maps.DeleteFunc(after, func(file string, now digests) bool {
		_, madeEarlier := t.state.Setup.Made[file]
		return now == before[file] && !madeEarlier
	})
	t.state.Setup = preparation{Key: t.state.Setup.Key, OnChanges: len(content.Changes) > 0, Made: after, Valid: true}
	t.top, t.trusted, t.changedHands, t.justSetUp = nil, true, false, true
	return t.fill(ctx, content)
}

// ignoredDigests describes the tree's ignored paths, apart from caches and logs, which any command may change.
func (t *Tree) ignoredDigests(ctx context.Context) (map[string]digests, error) {
	status, err := t.Repo().Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return nil, err
	}
	found := map[string]digests{}
	for _, entry := range ignoredIn(t.Repo(), status) {
		kind, _ := t.top.kindOf(t.Repo(), entry.Path)
		if kind != own && kind != linked || t.w.Config.Try.Private.MatchEntry(entry.Path, entry.Directory) {
			found[entry.Path] = t.digestsOf(entry.Path)
		}
	}
	return found, nil
}

func (t *Tree) runSetup(ctx context.Context) error {
	command := t.w.Config.Try.Setup
	cmd, err := t.Repo().Preparing(nil).Shell(command).Command(ctx)
	if err != nil {
		return err
	}
	if err := t.Enter(cmd); err != nil {
		return err
	}
	t.w.Console.Note("preparing the private tree: %s", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, t.w.Console.Messages, t.w.Console.Messages
	err = proc.Wrap(ctx, cmd)
	if err == nil || errors.Is(err, proc.ErrInterrupted) {
		return err
	}
	return failure.New(failure.General, "try.setup exited with status %d in the private tree", failure.From(err).Code).
		WithOutcome("nothing else was run").
		Fix("fix what it reported, or change try.setup in %s, then run the same command again", config.FileName)
}
