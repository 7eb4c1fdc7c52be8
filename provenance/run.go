package provenance

import (
	"context"
	"crypto/rand"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Change is one path that a command changed.
type Change struct {
	Path       string     `json:"path"`
	Writers    []string   `json:"writers"`
	Confidence Confidence `json:"confidence"`
}

// Run runs cmd as the caller and records what it changed: certainly under
// paths, and likely elsewhere. The changes are returned even if cmd fails.
func Run(ctx context.Context, caller Caller, paths []string, cmd *exec.Cmd) ([]Change, error) {
	w, named, err := landing.OpenPaths(ctx, caller, paths)
	if err != nil {
		return nil, err
	}
	call, err := w.Begin(ctx, journal.Call{
		ID: rand.Text(), Kind: journal.Run, Note: filepath.Base(cmd.Args[0]), Named: named, Anywhere: true, Nested: true,
	})
	var fromGit *git.Error
	if errors.As(err, &fromGit) {
		return nil, err
	}
	w.Unrecorded(err)
	cmd.Dir, cmd.Env = w.Dir, append(cmd.Environ(), writer.Variable+"="+w.Writer)
	runErr := proc.Wrap(cmd)
	changes := []Change{}
	if err != nil {
		return changes, runErr
	}
	events, err := w.Finish(context.WithoutCancel(ctx), call, true)
	w.Unrecorded(err)
	if w.Journal.Writer(w.Writer).Turn != call.Turn && len(events) > 0 {
		w.Unrecorded(w.Journal.AddTurnGap(w.Writer, call.Turn+1, call.Note+" began in an earlier turn and was still writing"))
		w.Unrecorded(w.Journal.AddTurnGap(w.Writer, call.Turn, call.Note+" outlived the turn"))
	}
	for _, event := range events {
		change := Change{event.Path, event.Writers(), Certain}
		if event.Likely {
			change.Confidence = Likely
		}
		changes = append(changes, change)
	}
	return changes, runErr
}

// AdoptOptions says which changes become the caller's.
type AdoptOptions struct {
	Paths []string
	From  string // only this writer's changes; with no Paths, all of them
	Take  bool   // an active writer's too
}

// Adopt makes unknown or inactive writers' changes the caller's, and returns their paths.
func Adopt(ctx context.Context, caller Caller, options AdoptOptions) ([]string, error) {
	w, paths, err := landing.OpenPaths(ctx, caller, options.Paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 && options.From == "" {
		return nil, failure.New(failure.Usage, "name the paths to adopt, or a writer with --from")
	}
	if options.From != "" && w.Journal.Writer(options.From).Name == "" {
		return nil, failure.New(failure.General, "no writer called %q has been seen here", options.From).Fix("see who has changes: cotenant status")
	}
	status, files, err := w.InspectPaths(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if _, listed := status.Find(path); !listed && len(status.Under(path)) == 0 && !disk.Exists(w.Repo.Abs(path)) {
			return nil, failure.New(failure.General, "%q does not exist", w.Typed(path))
		}
	}
	adopted := []string{}
	var events []journal.Event
	for _, file := range files {
		credit := file.Credit()
		from := append(credit.Writers, "")
		if options.From != "" {
			from = []string{options.From}
		}
		if file.Submodule || credit.Only(w.Writer) && !credit.Likely || options.From != "" && !slices.Contains(credit.Writers, options.From) {
			continue
		}
		active := slices.DeleteFunc(w.ActiveClaimants(file), func(name string) bool { return !slices.Contains(from, name) })
		if len(active) > 0 && !options.Take {
			return nil, failure.New(failure.Refused, "%s holds work by %s, who is still active; nothing was adopted", w.Shown(file.Path), writer.Labels(active)).
				Fix("leave it to them, or if they have really stopped, repeat this with --take")
		}
		now, err := snapshot.Read(w.Repo.Abs(file.Path))
		if err == nil {
			err = w.Store.Put(now)
		}
		if err != nil {
			return nil, err
		}
		events = append(events, journal.Event{Kind: journal.Adopt, Path: file.Path, Writer: w.Writer, Among: from, Before: now.Version, After: now.Version})
		adopted = append(adopted, file.Path)
	}
	w.Record(ctx, events...)
	return adopted, nil
}
