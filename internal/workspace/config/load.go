package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Load returns the settings that are in force in the working tree of repo, or in a folder if repo is Outside.
// While the file is broken those are the last good ones: the last that were loaded, or else the last committed.
// memory is the record in which Load keeps them.
func Load(repo *git.Repo, memory string) *Config {
	config := load(repo, memory)
	if repo.IgnoresCase() || repo.Outside && disk.IgnoresCaseOf(filepath.Join(repo.Root, FileName)) {
		files := &config.Files
		for _, patterns := range []*Patterns{
			&files.Ledgers, &files.Changelogs, &files.Manifests, &files.Generated,
			&config.Try.Share, &config.Try.Private, &config.Backup.Skip,
		} {
			*patterns = patterns.inAnyCase()
		}
	}
	return config
}

func load(repo *git.Repo, memory string) *Config {
	content, err := read(repo.Root)
	if disk.Absent(err) {
		_ = os.Remove(memory) // there is seldom one
		return Default()
	}
	last, known, _ := record.Load[lastGood](memory) // a damaged one counts as none
	var config *Config
	if err == nil {
		config, err = Parse(content)
	}
	if err == nil && known && last.Text == string(content) {
		return config
	}
	if mayBeBroken := err != nil || isBlank(string(content)); mayBeBroken && !known {
		if last.Text, known = lastCommitted(repo); known {
			remember(memory, last.Text) // which spares the next caller these git calls
		}
	}
	if err == nil && known {
		err = checkWhole(repo, string(content), last.Text)
	}
	if err == nil {
		remember(memory, string(content))
		return config
	}
	return standIn(last.Text, known, err)
}

// lastGood is the text of the file when it was last found good.
type lastGood struct {
	Text string `json:"text"`
}

// remember makes no directory, so that a query leaves no trace in a repository where cotenant has no records.
func remember(memory, content string) {
	if disk.IsDir(filepath.Dir(memory)) {
		_ = record.Save(memory, lastGood{content}) // the settings are good even in a read-only git directory
	}
}

func read(root string) ([]byte, error) {
	path := filepath.Join(root, FileName)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, fmt.Errorf("%s must be a regular file of at most 1 MiB", FileName)
	}
	return os.ReadFile(path)
}

func isBlank(content string) bool {
	return strings.TrimSpace(strings.TrimPrefix(content, text.BOM)) == ""
}

// checkWhole finds what an interrupted save leaves, and what still parses: an empty file, or one that stops in the
// middle of a line. A file that was committed so is meant to be so.
func checkWhole(repo *git.Repo, content, lastGood string) error {
	var problem error
	missing, isStart := strings.CutPrefix(lastGood, content)
	restOfLine, laterLines, _ := strings.Cut(missing, "\n")
	switch {
	case isBlank(lastGood):
		return nil
	case isBlank(content):
		problem = failure.New(failure.General, "%s is empty", FileName).
			Fix("if you want the defaults, delete it or put a comment in it")
	case isStart && !strings.HasSuffix(content, "\n") && !isBlank(restOfLine) && !isBlank(laterLines):
		problem = failure.New(failure.General, "%s, line %d: the file was cut off here", FileName,
			strings.Count(content, "\n")+1).
			Fix("if that is where it should end, add a line break")
	default:
		return nil
	}
	if committed, found := committedAt(repo, "HEAD"); found && committed == content {
		return nil
	}
	return problem
}

func committedAt(repo *git.Repo, commit string) (string, bool) {
	ctx := context.Background()
	blobs, _ := repo.BlobsAt(ctx, commit, []string{FileName}) // there may be no commit yet
	content, found := repo.Blob(ctx, blobs[FileName].ID)
	return string(content), found && len(content) <= maxSize
}

// lastCommitted returns the newest good text in the last few commits that changed the file.
func lastCommitted(repo *git.Repo) (string, bool) {
	isGood := func(content string) bool { _, err := Parse([]byte(content)); return err == nil }
	// Asking for HEAD's first spares a walk through all of history for a file that was never committed.
	if content, found := committedAt(repo, "HEAD"); !found || isGood(content) {
		return content, found
	}
	commits, _ := repo.Git("rev-list", "-n", "10", "HEAD", "--", FileName).Line(context.Background())
	for commit := range strings.FieldsSeq(commits) {
		if content, found := committedAt(repo, commit); found && isGood(content) {
			return content, true
		}
	}
	return "", false
}

// standIn takes the place of a broken file. It stores no prompts, in case that file was to forbid them.
func standIn(lastGood string, known bool, broken error) *Config {
	config, err := Parse([]byte(lastGood))
	if err != nil || !known { // a later release may have stored keys that this one lacks
		config = Default()
		config.guessed, config.unknown = true, func(string) error { return broken }
	}
	config.broken, config.Privacy.Prompts = broken, false
	return config
}

// Broken says what is wrong with the file, if other settings stand in for it.
func (c *Config) Broken() error { return c.broken }

// Unknown is Broken if there are no last good settings either, so that the file at path may be of any kind.
// The configuration itself is never unknown, as it must stay repairable.
func (c *Config) Unknown(path string) error {
	if c.unknown == nil || filepath.Base(path) == FileName {
		return nil
	}
	return c.unknown(path)
}

// Warning says in a sentence what is wrong with the file and what is in force meanwhile, or is "".
func (c *Config) Warning() string {
	if c.broken == nil {
		return ""
	}
	problem := failure.From(c.broken)
	if len(problem.Fixes) > 0 {
		problem.Reason += " (" + strings.Join(problem.Fixes, "; ") + ")"
	}
	if c.guessed {
		return problem.Reason + "; going on with the defaults, and no agent may remove a line until it is mended"
	}
	return problem.Reason + "; the last good settings stay in force until it is mended"
}
