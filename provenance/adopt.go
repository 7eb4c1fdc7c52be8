package provenance

import (
	"context"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/adoption"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/overlaps"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// AdoptOptions says which changes become the caller's.
type AdoptOptions struct {
	Paths []string // each may end in :LINE or :LINE-LINE
	From  string   // only this writer's changes; with no Paths, all of them
	Take  bool     // an active writer's too
}

// Adopt makes unknown and likely changes the caller's, and returns their paths.
// Of a file that has none, it takes the inactive writers'. It never takes lines that are on a branch.
func Adopt(ctx context.Context, caller Caller, options AdoptOptions) ([]string, error) {
	w, err := landing.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	var paths []string
	places := make([]overlaps.Place, len(options.Paths))
	for i, typed := range options.Paths {
		if places[i], err = overlaps.ParsePlace(ctx, w, typed); err != nil {
			return nil, err
		}
		paths = append(paths, places[i].Path)
	}
	if len(paths) == 0 && options.From == "" {
		return nil, failure.New(failure.Usage, "name the paths to adopt, or a writer with --from")
	}
	if slices.Contains(paths, ".") && options.From == "" && !options.Take && attribution.IsWatched(w) {
		return nil, failure.New(failure.Refused,
			"adopting the whole tree would take the person's saves without naming them; nothing was adopted").
			Fix("see what has changed: cotenant status").Fix("and name the files that are yours: cotenant adopt FILE...")
	}
	parts := concerned(ctx, w, paths)
	if options.From != "" && !slices.ContainsFunc(parts,
		func(p *part) bool { return p.w.Journal.Writer(options.From).Name != "" }) {
		return nil, failure.New(failure.General, "no writer called %q has been seen here", options.From).
			Fix("see who has changes: cotenant status")
	}
	// Check every part before recording any, so that a refusal leaves nothing half adopted.
	plans := make([]adoptionPlan, len(parts))
	for i, part := range parts {
		if plans[i], err = adoptions(ctx, part, places, options); err != nil {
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

// An adoptionPlan is what makes some files' changes the caller's, in one repository.
type adoptionPlan struct {
	events      []journal.Event
	corrections []*overlaps.Settlement // in files of which the rest stays an active writer's
	notes       []string
}

// record carries the adoption out, and returns its paths.
func (a adoptionPlan) record(ctx context.Context, w *workspace.Workspace) (paths []string, err error) {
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
	for _, note := range a.notes {
		w.Console.Note("%s", note)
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
	for _, event := range a.events {
		if event.Kind == journal.Adopt {
			paths = append(paths, event.Path)
		}
	}
	return paths, nil
}

// adoptions stores the files' contents, and returns what would make them the caller's.
func adoptions(
	ctx context.Context, part *part, places []overlaps.Place, options AdoptOptions,
) (plan adoptionPlan, err error) {
	w, paths := part.w, part.paths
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
	views, err := branches.ReadViews(ctx, w, attribution.Paths(files))
	if err != nil {
		return plan, err
	}
	for _, file := range files {
		if err := plan.add(ctx, w, views, file, options, linesOf(places, part.outer(file.Path))); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

// linesOf returns which lines of a file some places name, or nil for all.
func linesOf(places []overlaps.Place, path string) func(int) bool {
	places = lists.Filter(places, func(place overlaps.Place) bool { return git.PathSet{place.Path: true}.Covers(path) })
	if len(places) == 0 || slices.ContainsFunc(places, func(place overlaps.Place) bool { return place.First == 0 }) {
		return nil
	}
	return func(line int) bool {
		return slices.ContainsFunc(places, func(place overlaps.Place) bool {
			return place.First <= line && line <= place.Last
		})
	}
}

// add plans the adoption of one file. lines may be nil.
func (a *adoptionPlan) add(
	ctx context.Context, w *workspace.Workspace, views *branches.Views, file *attribution.File, options AdoptOptions,
	lines func(int) bool,
) error {
	active := attribution.ActiveClaimants(w, file)
	if plain := options.From == "" && !options.Take && lines == nil; plain && len(active) > 0 {
		corrected, err := overlaps.AcceptCorrections(ctx, w, file)
		if err != nil {
			return err
		}
		if corrected != nil {
			a.corrections = append(a.corrections, corrected)
			return nil
		}
	}
	isOthers := func(step *weave.Step) bool { return !step.By(w.Writer) || step.Likely }
	picks := func(step *weave.Step) bool { return isUnclaimed(w, step) }
	switch {
	case options.From != "":
		picks = func(step *weave.Step) bool { return !step.InDoubt() && slices.Contains(step.Writers(), options.From) }
		active = lists.Filter(active, func(name string) bool { return name == options.From })
		if file.InDoubtFor(options.From) {
			a.notes = append(a.notes, fmt.Sprintf("a change to %s was left, as it may be the person's; if it is not: %s",
				w.Paths.Shown(file.Path), w.Paths.Offer("adopt", file.Path)))
		}
	case options.Take || !slices.ContainsFunc(file.Steps, picks):
		picks = isOthers
	default:
		// Beside a neighbour, a writer is asked to confirm its likely change, which must not take a save along.
		isLikelyOwn := func(step *weave.Step) bool { return step.By(w.Writer) && step.Likely }
		if len(active) > 0 && slices.ContainsFunc(file.Steps, isLikelyOwn) {
			picks = isLikelyOwn
		}
		active = nil
		left := lists.Filter(file.Steps, func(step *weave.Step) bool { return isOthers(step) && !picks(step) })
		if others := attribution.Credit(left).Besides(w.Writer); others != "" {
			a.notes = append(a.notes, fmt.Sprintf("of %s, the lines of %s stay theirs",
				w.Paths.Shown(file.Path), others))
		}
	}
	if len(active) > 0 && !options.Take && slices.ContainsFunc(file.Steps, picks) {
		return failure.New(failure.Refused, "%s holds work by %s; nothing was adopted",
			w.Paths.Shown(file.Path), writer.StillActive(active...)).
			Fix("leave it to them, or if they have really stopped, repeat this with --take")
	}
	events, err := adoption.Claim{Picks: picks, Lines: lines}.Events(ctx, w, views, file)
	a.events = append(a.events, events...)
	return err
}

// isUnclaimed reports whether a step is unknown, or is only likely and may be the caller's.
func isUnclaimed(w *workspace.Workspace, step *weave.Step) bool {
	mayBeOwn := slices.Contains(step.Writers(), w.Writer) || step.InDoubt() && !w.Named()
	return step.Unknown() || step.Likely && (mayBeOwn || !slices.ContainsFunc(step.Writers(), w.IsActive))
}
