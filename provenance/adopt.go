package provenance

import (
	"context"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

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
	parts := concerned(ctx, w, paths)
	if options.From != "" && !slices.ContainsFunc(parts,
		func(p *part) bool { return p.w.Journal.Writer(options.From).Name != "" }) {
		return nil, failure.New(failure.General, "no writer called %q has been seen here", options.From).
			Fix("see who has changes: cotenant status")
	}
	// Check every part before recording any, so that a refusal leaves nothing half adopted.
	plans := make([]adoption, len(parts))
	for i, part := range parts {
		if plans[i], err = adoptions(ctx, part.w, part.paths, options); err != nil {
			return nil, err
		}
	}
	adopted := []string{}
	for i, part := range parts {
		paths, err := plans[i].record(ctx, part.w)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			adopted = append(adopted, part.outer(path))
		}
	}
	return adopted, nil
}

// An adoption is what makes some files' changes the caller's, in one repository.
type adoption struct {
	events      []journal.Event
	corrections []*overlaps.Settlement // in files of which the rest stays an active writer's
	confirmed   []string               // the paths in which only the caller's likely changes become certain
}

// record carries the adoption out, and returns its paths.
func (a adoption) record(ctx context.Context, w *workspace.Workspace) (paths []string, err error) {
	if len(a.corrections) > 0 {
		queue, err := landing.Join(ctx, w)
		if err != nil {
			return nil, err
		}
		defer queue.Leave()
		if err := overlaps.Land(ctx, w, queue, a.corrections); err != nil {
			return nil, err
		}
	}
	for _, settlement := range a.corrections {
		w.Console.Note("of %s, only the person's correction of your lines was adopted", w.Paths.Shown(settlement.Path))
		paths = append(paths, settlement.Path)
	}
	if len(a.events) == 0 {
		return paths, nil
	}
	// The recorder only warns of a failure, but the record is adopt's whole job.
	// So check first that the journal is writable.
	if _, err := w.Journal.Touch(w.Writer, nil); err != nil {
		return nil, fmt.Errorf("cannot record the adoption: %w", err)
	}
	recorder.Record(ctx, w, a.events...)
	for _, path := range a.confirmed {
		w.Console.Note("of %s, only the changes that were likely yours were adopted", w.Paths.Shown(path))
	}
	for _, event := range a.events {
		if event.Kind == journal.Adopt {
			paths = append(paths, event.Path)
		}
	}
	return paths, nil
}

// adoptions stores the files' contents, and returns what would make them the caller's.
func adoptions(
	ctx context.Context, w *workspace.Workspace, paths []string, options AdoptOptions,
) (plan adoption, err error) {
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err == nil {
		err = findRenames(ctx, w, status.Entries)
	}
	if err != nil {
		return plan, err
	}
	var entries []git.Entry
	for _, entry := range status.Entries {
		both := []git.Entry{entry}
		if entry.RenamedFrom != "" {
			both = halves(w, entry)
		}
		if _, listed := status.Find(entry.RenamedFrom); listed {
			both = both[:1]
		}
		entries = append(entries, both...)
	}
	files, err := attribution.Inspect(ctx, w, entries)
	if err != nil {
		return plan, err
	}
	if err := w.CheckExist(status, paths); err != nil {
		return plan, err
	}
	if options.From != "" {
		options.From = w.Heir(options.From)
	}
	for _, file := range files {
		credit := file.Credit()
		from := append(credit.Writers, "")
		if options.From != "" {
			from = []string{options.From}
		}
		alreadyOwn := credit.Only(w.Writer) && !credit.Likely
		notFromWriter := options.From != "" && !slices.ContainsFunc(file.Steps, isFrom(options.From))
		if file.Submodule || alreadyOwn || notFromWriter {
			if credit.Unsure && slices.Contains(credit.Writers, options.From) {
				w.Console.Note("%s was left, as its change may be the person's; if it is not: %s",
					w.Paths.Shown(file.Path), w.Paths.Offer("adopt", file.Path))
			}
			continue
		}
		for _, event := range file.Events { // the journal has what a writer has inherited under its subagents' names
			from = append(from, lists.Filter(event.Writers(), func(name string) bool {
				return !slices.Contains(from, name) && slices.Contains(from, w.Heir(name))
			})...)
		}
		active := slices.DeleteFunc(attribution.ActiveClaimants(w, file), func(name string) bool {
			return !slices.Contains(from, name)
		})
		if len(active) > 0 && !options.Take {
			corrected, err := overlaps.AcceptCorrections(ctx, w, file)
			if err != nil {
				return plan, err
			}
			if corrected != nil && options.From == "" {
				plan.corrections = append(plan.corrections, corrected)
				continue
			}
			if options.From != "" || !canConfirm(w, file) {
				return plan, failure.New(failure.Refused, "%s holds work by %s; nothing was adopted",
					w.Paths.Shown(file.Path), writer.StillActive(active...)).
					Fix("leave it to them, or if they have really stopped, repeat this with --take")
			}
			from = lists.Filter(from, func(name string) bool { return name != "" && w.Heir(name) == w.Writer })
			plan.confirmed = append(plan.confirmed, file.Path)
		}
		now, err := snapshot.Read(w.Repo.Abs(file.Path))
		if err == nil {
			w.Snapshot(file.Path, now)
		}
		if err != nil {
			return plan, err
		}
		if !now.Exists() && len(file.Events) == 0 { // a deletion can be credited only if the history starts before it
			head, err := w.CheckedOut(ctx, file.Path, file.Head)
			if err != nil {
				return plan, err
			}
			w.Snapshot(file.Path, head)
			plan.events = append(plan.events, journal.Event{Kind: journal.Anchor, Path: file.Path,
				Before: head.Version, After: head.Version})
		}
		plan.events = append(plan.events, journal.Event{Kind: journal.Adopt, Path: file.Path, Writer: w.Writer,
			Among: from, Before: now.Version, After: now.Version})
	}
	return plan, nil
}

// canConfirm reports whether a file has changes that are likely the caller's, and none that may as well be another's.
func canConfirm(w *workspace.Workspace, file *attribution.File) bool {
	isLikelyOwn := func(step *weave.Step) bool { return step.By(w.Writer) && step.Likely }
	isDisputed := func(step *weave.Step) bool { return step.Writer == "" && slices.Contains(step.Among, w.Writer) }
	return slices.ContainsFunc(file.Steps, isLikelyOwn) && !slices.ContainsFunc(file.Steps, isDisputed)
}

func isFrom(name string) func(*weave.Step) bool {
	return func(step *weave.Step) bool { return !step.Unsure && slices.Contains(step.Writers(), name) }
}
