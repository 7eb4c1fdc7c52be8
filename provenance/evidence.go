package provenance

import (
	"context"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// lastCommits asks git log once for each path. One pass over the history would be
// faster, but names another commit wherever history has merges.
type lastCommits struct {
	workspace *workspace.Workspace
	mutex     sync.Mutex
	found     map[string]*git.Commit
}

func newLastCommits(w *workspace.Workspace) *lastCommits {
	return &lastCommits{workspace: w, found: map[string]*git.Commit{}}
}

func (l *lastCommits) fetch(ctx context.Context, paths []string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { _, asked := l.found[path]; return asked })
	unknownToGit := git.NewPathSet(l.neverCommitted(ctx, paths))
	for path := range unknownToGit {
		l.found[path] = nil
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return unknownToGit[path] }) {
		group.Go(func() error {
			// With --ignore-missing an unborn branch is an empty history, not an error.
			commits, err := l.workspace.Repo.Log(ctx, "-1", "--ignore-missing", "HEAD", "--", path)
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.found[path] = nil
			if len(commits) > 0 {
				l.found[path] = &commits[0]
			}
			return err
		})
	}
	return group.Wait()
}

// neverCommitted rules new files out together, as asking about one of them reads the whole history.
func (l *lastCommits) neverCommitted(ctx context.Context, paths []string) (never []string) {
	const fewest, mostAtOnce = 4, 200
	if len(paths) < fewest {
		return nil
	}
	repo := l.workspace.Repo
	inHead, _ := repo.BlobsAt(ctx, "HEAD", paths) // it fails on an unborn branch, which has none
	isNew := func(path string) bool { return !inHead[path].Exists() && !disk.IsDir(repo.Abs(path)) }
	for some := range slices.Chunk(lists.Filter(paths, isNew), mostAtOnce) {
		args := append([]string{"-1", "--full-history", "--ignore-missing", "HEAD", "--"}, some...)
		if commits, err := repo.Log(ctx, args...); err == nil && len(commits) == 0 {
			never = append(never, some...)
		}
	}
	return never
}

func addCommit(verdict *Verdict, w *workspace.Workspace, commit *git.Commit) {
	if commit == nil {
		return
	}
	verdict.Commit = &Commit{
		commit.ID, commit.Author, commit.Time, commit.Subject, w.Journal.WriterOf(*commit), commit.CoAuthors,
	}
	by := commit.Author
	if name := verdict.Commit.Writer; name != "" && name != writer.Person {
		by += " as " + name
	}
	if len(commit.CoAuthors) > 0 {
		by += ", with " + strings.Join(commit.CoAuthors, ", ")
	}
	verdict.add(FromCommit, commit.Time, "%s by %s: %s", text.Short(commit.ID), by, commit.Subject)
}

var marker = sync.OnceValue(func() *regexp.Regexp {
	authors := "chatgpt|aider|agent"
	for _, agent := range agents.All {
		authors += "|" + agent.Name
	}
	return regexp.MustCompile(`(?i)generated (by|with|from)\b|@generated|auto-?generated|do not edit|co-authored-by:|` +
		`\b(written|created|edited|authored|modified) by:? .{0,12}(` + authors + `)`)
})

// addMarkers looks where tools sign a file: at its start and its end.
func addMarkers(verdict *Verdict, path string) {
	const reach = 2048
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	start, end := io.NewSectionReader(file, 0, reach), io.NewSectionReader(file, max(reach, info.Size()-reach), reach)
	ends, _ := io.ReadAll(io.MultiReader(start, end))
	if lines.IsBinary(ends) {
		return
	}
	found := 0
	for line := range strings.Lines(strings.TrimPrefix(string(ends), text.BOM)) {
		if found < 2 && marker().MatchString(line) {
			verdict.add(FromMarker, info.ModTime(), "the file says: %s", text.Clip(strings.TrimSpace(line), 160))
			found++
		}
	}
}

// probe watches the files that were modified just now, and returns those that change again.
func probe(ctx context.Context, w *workspace.Workspace, paths []string, length time.Duration) map[string]bool {
	const justNow = 2 * time.Second
	watched := map[string]workspace.Stamp{}
	for _, path := range paths {
		if stamp := w.Stamp(path); time.Since(stamp.Changed).Abs() < justNow && !disk.IsDir(w.Repo.Abs(path)) {
			watched[path] = stamp
		}
	}
	began := time.Now()
	if len(watched) == 0 || length <= 0 || console.Pause(ctx, length) != nil {
		return nil
	}
	moving := map[string]bool{}
	for path, before := range watched {
		if w.Stamp(path) != before {
			events := w.Journal.Latest(path)
			last := len(events) - 1
			moving[path] = last < 0 || !events[last].Kind.Cooperative() || events[last].Time.Before(began)
		}
	}
	return moving
}
