package share

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/adoption"
)

// takesLikely returns whether the share takes the caller's likely changes to a file.
// A commit takes what may be the person's save only by name. Looking at it, or testing it, does no harm.
func (s *Work) takesLikely(ctx context.Context, paths []string) func(*attribution.File) bool {
	names, likely := attribution.NewNames(ctx, s.w, paths), s.request.Likely
	return func(file *attribution.File) bool {
		inDoubt := file.InDoubtFor(s.w.Writer)
		// After --mine, the name of a file that has sure changes of the caller's may be meant for those alone.
		if inDoubt && !likely && s.request.ForCommit && s.request.Mine && file.ChangedBy(s.w.Writer, false) {
			return false
		}
		return likely && !s.request.ForCommit || names.Keeps(file.Path, inDoubt, likely)
	}
}

// withClaims counts some more changes as the caller's, for this command, in the files that it names.
// For the person those are the ones that no named writer is known to have made.
// For a writer that gives --likely they are the ones that may be its own, but may as well be another's.
func (s *Work) withClaims(ctx context.Context, files []*attribution.File, paths []string) error {
	w, claim := s.w, adoption.Unclaimed()
	if !s.request.Mine || len(paths) == 0 || w.Named() && !s.request.Likely {
		return nil
	}
	if w.Named() {
		claim = adoption.Disputed(w.Writer)
	}
	_, err := claim.Assume(ctx, w, files, attribution.NewNames(ctx, w, paths))
	return err
}

// leave notes that a file keeps uncommitted changes. likelyOwn says that some of those are likely the caller's.
func (s *Work) leave(file *attribution.File, likelyOwn bool) {
	s.Left = append(s.Left, file.Path)
	isDisputed := func(step *weave.Step) bool {
		return step.IsDisputedBy(s.w.Writer)
	}
	disputed := s.request.ForCommit && slices.ContainsFunc(file.Steps, isDisputed)
	if !likelyOwn && !disputed {
		return
	}
	s.Likely = append(s.Likely, file.Path)
	if disputed || file.InDoubtFor(s.w.Writer) {
		if s.inDoubt == nil {
			s.inDoubt = git.PathSet{}
		}
		s.inDoubt[file.Path] = true
	}
}

// NoteLikely says, once, which likely changes were left out. command takes them, once a commit's has their names.
func (s *Work) NoteLikely(command string) {
	some := func(paths []string) string { return text.Some(s.w.Paths.AllTyped(paths), 5) }
	inDoubt := lists.Filter(s.Likely, func(path string) bool { return s.inDoubt[path] })
	if rest := lists.Filter(s.Likely, func(path string) bool { return !s.inDoubt[path] }); len(rest) > 0 {
		s.w.Console.Note("changes to %s are only likely yours, and were left out; to include them: cotenant %s",
			some(rest), command)
	}
	if len(inDoubt) == 0 {
		return
	}
	way := "to include them: cotenant " + command
	if s.request.ForCommit {
		way = "look at each file, and name only those that your command changed: " +
			attribution.OfferByName(s.w, command, inDoubt)
	}
	s.w.Console.Note("changes to %s are only likely yours, may be the person's saves, and were left out; %s",
		some(inDoubt), way)
}
