package provenance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/ledger"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// LogOptions narrows a timeline.
type LogOptions struct {
	Paths      []string
	Since      time.Time
	SinceStart bool // since the caller began, in place of Since
	Limit      int  // how many of the newest events to list; 0 is 100
	// Writer picks one writer's events and its subagents'.
	Writer string
}

// A Timeline is what happened, oldest first.
type Timeline struct {
	Writer string  `json:"writer"` // the caller
	Root   string  `json:"root"`
	Events []Event `json:"events"`
}

// An Event is one moment of a Timeline.
type Event struct {
	Time   time.Time `json:"time"`
	Source Source    `json:"source"`
	Kind   string    `json:"kind"`
	Writer string    `json:"writer"` // "" if unknown
	Path   string    `json:"path,omitempty"`
	Commit string    `json:"commit,omitempty"`
	Detail string    `json:"detail"`
	Task   string    `json:"task,omitempty"` // the writer's task at the time
}

// Log merges commits, journal events, ledger entries and bare mtimes into one timeline.
func Log(ctx context.Context, caller Caller, options LogOptions) (*Timeline, error) {
	w, paths, err := landing.OpenAnywhere(ctx, caller, options.Paths)
	if err != nil {
		return nil, err
	}
	if w.Repo.Outside && len(paths) == 0 {
		return nil, failure.New(failure.General, "%q is not a git repository, nor inside one", w.Paths.Dir).
			Fix("name a file or a folder, as in cotenant log ., or a checkout with -C DIR")
	}
	since, limit := options.Since, cmp.Or(max(options.Limit, 0), 100)
	if options.SinceStart {
		if since = w.Journal.Writer(w.Writer).Started; since.IsZero() {
			w.Console.Note("cotenant has not seen you change anything yet, so this is the last hour")
			since = time.Now().Add(-time.Hour)
		}
	}
	events := []Event{}
	for _, part := range concerned(ctx, w, paths) {
		found, err := eventsOf(ctx, part.w, part.paths, selection{since, limit, options.Writer})
		addTasks(part.w, found)
		if err == nil && len(found) == 0 {
			err = checkExisted(ctx, part.w, part.paths)
		}
		if err != nil {
			return nil, err
		}
		for _, event := range found {
			event.Path = part.outer(event.Path)
			events = append(events, event)
		}
	}
	if name := options.Writer; len(events) == 0 && name != "" && w.Journal.Writer(name).Name == "" {
		return nil, unknownWriter(w, name)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return &Timeline{w.Writer, w.Repo.Root, events[max(0, len(events)-limit):]}, nil
}

func unknownWriter(w *workspace.Workspace, name string) error {
	var names []string
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		names = append(names, known.Name)
	}
	problem := failure.New(failure.General, "no writer named %q has been seen here", name)
	if closest := text.Closest(name, names); closest != "" {
		return problem.Fix("did you mean: cotenant log --writer %s", text.Quote(closest))
	}
	return problem.Fix("see who has: cotenant log")
}

// A selection narrows events.
type selection struct {
	since  time.Time
	limit  int
	writer string // "" is all of them
}

func (s selection) takes(writer string) bool {
	return s.writer == "" || writer == s.writer || strings.HasPrefix(writer, s.writer+"/")
}

func addTasks(w *workspace.Workspace, events []Event) {
	tasks, reader := map[string][]journal.Task{}, w.Reader()
	for i, event := range events {
		if _, read := tasks[event.Writer]; !read {
			tasks[event.Writer] = w.Journal.Tasks(event.Writer)
		}
		for _, task := range tasks[event.Writer] {
			if task.Time.After(event.Time) {
				continue
			}
			events[i].Task = task.For(reader)
			// The timeline is everybody's, so the event of a prompt does not hold it.
			opensTask := event.Kind == string(journal.Checkpoint) && task.Time.Equal(event.Time)
			if opensTask && events[i].Task != task.Label {
				events[i].Detail = fmt.Sprintf("turn %d %s", task.Turn, events[i].Task)
			}
		}
	}
}

// checkExisted refuses a path that never existed, so that a typo does not look like a file without a history.
func checkExisted(ctx context.Context, w *workspace.Workspace, paths []string) error {
	missing := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return disk.Exists(w.Repo.Abs(path)) || len(w.Journal.Latest(path)) > 0
	})
	commits := newLastCommits(w)
	if err := commits.fetch(ctx, missing); err != nil {
		return err
	}
	if at := slices.IndexFunc(missing, func(path string) bool { return commits.found[path] == nil }); at >= 0 {
		return neverExisted(w, missing[at])
	}
	return nil
}

func eventsOf(ctx context.Context, w *workspace.Workspace, paths []string, only selection) ([]Event, error) {
	since, limit, wanted := only.since, only.limit, git.NewPathSet(paths)
	wanted["."] = wanted["."] || len(paths) == 0
	searched := limit
	if only.writer != "" { // one writer's entries and commits lie among those of others
		searched = max(limit, 2000)
	}
	events, err := commitEvents(ctx, w, paths, since, searched)
	if err != nil {
		return nil, err
	}
	appended, mayQuote := map[string]bool{}, map[string]bool{}
	isWanted := func(e journal.Event) bool { return wanted.Covers(e.Path) && only.takes(e.Writer) }
	for _, event := range w.Journal.Timeline(since, limit, isWanted) {
		if event.QuotesFile() {
			if _, asked := mayQuote[event.Path]; !asked {
				mayQuote[event.Path] = w.MayQuote(ctx, event.Path)
			}
			if !mayQuote[event.Path] {
				event.Note = ""
			}
		}
		events = append(events, Event{
			Time: event.Time, Source: FromJournal, Kind: string(event.Kind), Writer: event.Writer, Path: event.Path,
			Detail: event.Note,
		})
		if event.Kind == journal.Append {
			appended[quoteOf(event.Path, event.Writer, event.Note)] = true
		} else if event.Writer == "" || event.InDoubt() || event.IsFromBranch() {
			last := &events[len(events)-1]
			last.Writer, last.Detail = "", describeEvent(event)
		}
	}
	tails, err := ledger.Tails(ctx, w)
	if err != nil {
		return nil, err
	}
	for _, tail := range tails {
		var entries []ledger.Entry
		if wanted.Covers(tail.Path) {
			entries = tail.Entries(searched)
		} else {
			for _, path := range paths {
				entries = append(entries, tail.Naming(path, searched)...)
			}
		}
		for _, entry := range entries {
			if entry.Time.IsZero() {
				entry.Time = w.Stamp(tail.Path).Changed
			}
			isListed := appended[quoteOf(tail.Path, entry.Writer, text.Clip(entry.Text, 80))]
			if !isListed && !entry.Time.Before(since.Truncate(time.Second)) {
				events = append(events, Event{
					Time: entry.Time, Source: FromLedger, Kind: "entry", Writer: entry.Writer, Path: tail.Path,
					Detail: entry.Text,
				})
			}
		}
	}
	_, files, err := attribution.InspectPaths(ctx, w, paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if changed := w.Stamp(file.Path).Changed; file.Credit().Unknown && changed.After(since) {
			events = append(events, Event{
				Time: changed, Source: FromMtime, Kind: string(stateOf(file.Entry)), Path: file.Path,
			})
		}
	}
	return lists.Filter(events, func(event Event) bool { return only.takes(event.Writer) }), nil
}

// quoteOf tells a ledger's entry by its start, or where that is withheld by its ledger and writer.
func quoteOf(path, writer, start string) string { return cmp.Or(start, path+"\x00"+writer) }

func commitEvents(
	ctx context.Context, w *workspace.Workspace, paths []string, since time.Time, limit int,
) ([]Event, error) {
	args := []string{"-n", strconv.Itoa(limit), "--ignore-missing", "HEAD"}
	for _, branch := range w.Journal.Branches() {
		args = append(args, branch.Tip)
	}
	if since.Unix() > 0 {
		args = append(args, fmt.Sprintf("--max-age=%d", since.Unix()))
	}
	commits, err := w.Repo.Log(ctx, slices.Concat(args, []string{"--"}, paths)...)
	landed := map[string]journal.Landing{}
	for _, landing := range w.Journal.Landings() {
		landed[landing.Commit] = landing
	}
	events := []Event{}
	for _, commit := range slices.Backward(commits) {
		event := Event{
			Time: commit.Committed, Source: FromCommit, Kind: "commit", Writer: commit.Writer, Commit: commit.ID,
			Detail: commit.Subject,
		}
		// Prefer the landing's time. Git's whole seconds could sort a commit before the edits that the commit holds.
		landing := landed[commit.ID]
		if landing.Writer != "" && landing.Time.Sub(commit.Committed).Abs() < time.Minute {
			event.Time, event.Writer = landing.Time, landing.Writer
		} else if event.Writer == "" {
			event.Detail += " (" + commit.Author + ")"
		}
		events = append(events, event)
	}
	return events, err
}
