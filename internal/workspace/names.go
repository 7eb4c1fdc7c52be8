package workspace

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// FindWriter returns the writer that somebody means by a name, or by any unique part of one.
// If the part fits some of preferred, such as the writers of one file, no other writer counts.
func (w *Workspace) FindWriter(ctx context.Context, typed string, preferred ...string) (string, error) {
	known := append([]string{writer.Person, w.Writer}, preferred...)
	for _, seen := range w.Journal.WritersSince(time.Time{}) {
		known = append(known, seen.Name)
	}
	for _, branch := range w.Journal.AllBranches() { // its writer's own record may have been lost
		known = append(known, branch.Writer)
	}
	if slices.Contains(known, typed) {
		return typed, nil
	}
	// A commit that was made in another checkout may name a writer who has no record in this one.
	unpushed, _ := w.Repo.Log(ctx, "-n", "500", "@{upstream}..HEAD", "--") // there may be no upstream
	if typed != "" && slices.Contains(w.Journal.WritersOf(unpushed), typed) {
		return typed, nil
	}
	fitting := namesWith(typed, preferred)
	if len(fitting) == 0 {
		fitting = namesWith(typed, known)
	}
	switch len(fitting) {
	case 0:
		return "", failure.New(failure.General, "no writer called %q has been seen here", typed).
			Fix("see who has changes: cotenant status")
	case 1:
		return fitting[0], nil
	}
	return "", failure.New(failure.General, "%q is part of %d writers' names", typed, len(fitting)).
		Show(text.List(fitting)).Fix("give more of the name")
}

// namesWith lists the names that hold a part. A subagent's name begins with its session's, and then does not count.
func namesWith(part string, names []string) []string {
	fitting := lists.Filter(names, func(name string) bool { return part != "" && strings.Contains(name, part) })
	return lists.Filter(lists.Distinct(fitting), func(name string) bool {
		session, _, isSubagent := strings.Cut(name, "/")
		return !isSubagent || !slices.Contains(fitting, session)
	})
}

// LookingAt returns the workspace as the writer that FindWriter finds sees it, or w itself for "".
// That writer does not become active, as long as nothing is recorded through the result.
func (w *Workspace) LookingAt(ctx context.Context, typed string) (*Workspace, error) {
	if typed == "" {
		return w, nil
	}
	name, err := w.FindWriter(ctx, typed)
	if err != nil || name == w.Writer {
		return w, err
	}
	return w.As(name), nil
}

// actingFor is LookingAt for a command that may change the writer's work, which a neighbour may do only once that writer
// is no longer active. For "", it notices that --as names a session that has ended.
func (w *Workspace) actingFor(ctx context.Context, typed string) (*Workspace, error) {
	if typed == "" {
		if w.caller.Agent == "" && w.Named() {
			known := w.Journal.Writer(w.Writer)
			w.caller.standsIn = known.Ended && known.Hooked != ""
		}
		return w, nil
	}
	other, err := w.LookingAt(ctx, typed)
	if err != nil || other == w {
		return other, err
	}
	isAgent := w.Named() || writer.InAgentsShell()
	owner := w.Heir(other.Writer)
	if isInUse := w.IsActive(owner) || !other.Named(); isAgent && isInUse && owner != w.Writer {
		return nil, failure.New(failure.Refused, "that is the work of %s; nothing was changed", writer.StillActive(owner)).
			Fix("leave it to them, or ask the person to run this")
	}
	return other, nil
}

// StandsIn reports whether somebody else acts in the writer's name.
func (w *Workspace) StandsIn() bool { return w.caller.standsIn }

// WriterFlag is what a hinted command needs in order to act on the same writer's work, with a space before it, or "".
func (w *Workspace) WriterFlag() string {
	if !w.StandsIn() {
		return ""
	}
	return " --writer " + text.Quote(w.Writer)
}
