package guard

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Footprint is what a call may do in one working tree. Paths are relative to its root.
type Footprint struct {
	Workspace *workspace.Workspace

	Sequel

	Named    []string // the files and directories that the call says it writes
	Listed   []string // the files that it names through a list
	Timing   *journal.Timing
	Helped   []string            // those that cotenant writes in a sandbox, where it can keep no record
	Moves    map[string]string   // new path to old
	Rewrites []string            // the names of files that the call writes in any directory
	Requests []packagers.Request // the packages that it asks for
	Creates  []string            // where the call makes repositories
	Anywhere bool                // the call may write files that cannot be told

	RunsVCS bool // the call runs git or cotenant, which may ask what the call has done so far

	Foreseen  map[string]string // the content that the call should leave, by path
	Formatted []string          // the files that a formatter is given
	Discards  []string          // the uncommitted files that the call gives up on purpose
	// Removes and Overwrites list all that the call is seen to destroy, whether or not git ignores it.
	Removes, Overwrites []string
	Overrides           []Override
}

// A Sequel is the part of a Footprint that can be recorded only once the call has run. It is stored until then.
type Sequel struct {
	Reads []string `json:"reads,omitempty"`
	// EarlyReads come before a program of unknown length, so they show the files as they are before the call.
	EarlyReads []string `json:"early_reads,omitempty"`
	FirstReads []string `json:"first_reads,omitempty"` // the files that the call prints even if it fails

	RunsProgram bool `json:"runs_program,omitempty"` // such as a build, whose output may name others' files
	Switches    bool `json:"switches,omitempty"`
	Stashes     bool `json:"stashes,omitempty"`
	Picks       bool `json:"picks,omitempty"`
}

// Summary says in a few words why a call passes.
func Summary(footprints []Footprint) string {
	switch {
	case slices.ContainsFunc(footprints, func(f Footprint) bool { return f.Anywhere }):
		return "what it writes cannot be told in advance; " +
			"under an agent it runs after a snapshot of the uncommitted files, and a copy of the ignored ones"
	case slices.ContainsFunc(footprints, func(f Footprint) bool { return len(f.Discards) > 0 }):
		return "it replaces only work that is yours, read by you, generated or ignored"
	}
	return "it destroys no uncommitted work"
}

// A tree is a Footprint in the making.
type tree struct {
	Footprint
	w          *workspace.Workspace
	edited     git.PathSet // by an edit tool or a patch
	forecasts  map[string]forecast
	warnings   []string    // the keys of what a denial has warned of
	asked      int         // how many paths git status has been asked about
	status     *git.Status // of the whole tree, once that is cheaper
	hasIgnored bool        // status lists the ignored paths too
	// placements say when the first placedNamed of Named, and the first placedListed of Listed, are written.
	placements                []placement
	placedNamed, placedListed int
	soFar
}

// A forecast is how an edit tool's result was foreseen.
type forecast struct {
	seen   snapshot.Version // the content that the result was made from
	result func(old string) (string, bool)
}

// soFar is what the effects judged so far will have done by the time of the next.
type soFar struct {
	committed  bool
	integrated bool
	headMoved  bool
	jumpedOver []git.Change // by a soft reset onto newer commits
	stashed    int
	added      []*gitCall // the git add commands
	// indexUnknown is set if the index or the files may have changed by more than the git add commands.
	indexUnknown bool
	replaced     git.PathSet // overwritten or removed
	removed      git.PathSet
	unforeseen   git.PathSet     // written, with a result that cannot be told
	derived      map[string]bool // for each written file, whether its foreseen content is effects.Write.Derived
	restaged     []*gitCall      // the commands that change what is staged or tracked
	rulesChanged bool            // what git ignores may be different
}

func newTree(w *workspace.Workspace) *tree {
	return &tree{
		Footprint: Footprint{Workspace: w, Moves: map[string]string{}, Foreseen: map[string]string{}}, w: w,
		edited: git.PathSet{}, forecasts: map[string]forecast{},
		soFar: soFar{replaced: git.PathSet{}, removed: git.PathSet{}, unforeseen: git.PathSet{}, derived: map[string]bool{}},
	}
}

// mayWriteAnywhere notes a command whose writes cannot be told. t may be nil.
func (t *tree) mayWriteAnywhere() {
	if t != nil && !t.w.Repo.Outside {
		t.Anywhere, t.RunsProgram = true, true
		t.EarlyReads, t.Reads = append(t.EarlyReads, t.Reads...), nil
	}
}

// trace adds an effect to the footprint of its tree, and returns that tree or nil.
func (s *Session) trace(ctx context.Context, effect effects.Effect) *tree {
	switch effect := effect.(type) {
	case effects.Read:
		t, path := s.locateAnywhere(ctx, effect.File, true, always)
		if t != nil {
			t.Reads = append(t.Reads, path)
			if effect.First {
				t.FirstReads = append(t.FirstReads, path)
			}
		}
		return t
	case effects.Write:
		return named(s.locateWritten(ctx, effect))
	case effects.Edit:
		return named(s.locateAnywhere(ctx, effect.File, true, always))
	case effects.Mention:
		if effect.Loose {
			return named(s.locateLoose(effect.File))
		}
		return named(s.locateAnywhere(ctx, effect.File, true, always))
	case effects.Listed:
		for _, file := range effect.Files {
			if t, path := s.locate(ctx, file, false); t != nil {
				t.Listed = append(t.Listed, path)
			}
		}
	case effects.NewRepository:
		return s.traceFile(ctx, effect.Dir, func(t *tree, path string) { t.Creates = append(t.Creates, path) })
	case effects.Remove:
		return s.traceRemoval(ctx, effect.File, shell.Unknown)
	case effects.Move:
		return s.traceRemoval(ctx, effect.From, effect.To)
	case effects.Opaque:
		// The caller's own tree is opened in any case, so that the caller stays active there.
		there, home := s.treeAt(ctx, effect.Dir), s.home(ctx)
		t := cmp.Or(there, home)
		t.mayWriteAnywhere()
		if t != nil {
			t.Rewrites, t.Requests = append(t.Rewrites, effect.Rewrites...), append(t.Requests, effect.Requests...)
		}
		return t
	case effects.Git:
		return s.traceVCS(ctx, effect.Dir, effect.Git)
	case effects.Cotenant:
		return s.traceCotenant(ctx, effect)
	}
	return nil
}

// named notes that a call writes a path in a tree, which may be nil, and returns the tree.
func named(t *tree, path string) *tree {
	if t != nil {
		t.Named = append(t.Named, path)
		t.rulesChanged = t.rulesChanged || holdsIgnoreRules(path)
	}
	return t
}

func (s *Session) traceCotenant(ctx context.Context, command effects.Cotenant) *tree {
	if t, path := s.locate(ctx, command.File, true); t != nil && command.File != "" {
		if t.RunsVCS = true; s.agent.Sandbox != "" {
			named(t, path)
			if command.Verb != "write" {
				t.Helped = append(t.Helped, path)
			}
		}
	}
	if !shell.Known(command.Dir) {
		return nil
	}
	t := s.treeOrOutside(ctx, command.Dir)
	t.RunsVCS = true
	return t
}

func (s *Session) traceFile(ctx context.Context, file string, note func(t *tree, path string)) *tree {
	t, path := s.locate(ctx, file, true)
	if t != nil {
		note(t, path)
	}
	return t
}

func (s *Session) traceRemoval(ctx context.Context, file, movedTo string) *tree {
	t, path := s.locateRemoved(ctx, file)
	if t == nil {
		return nil
	}
	named(t, path)
	if other, newPath := s.locateAnywhere(ctx, movedTo, false, s.inNotes); other == t {
		t.Moves[newPath] = path
	}
	return t
}

func (s *Session) traceVCS(ctx context.Context, dir string, command options.Git) *tree {
	t := s.treeAt(ctx, dir)
	if t != nil {
		_, stashes := command.TakesStash()
		t.RunsVCS, t.Stashes = true, t.Stashes || stashes
		t.Picks = t.Picks || command.Verb == "cherry-pick"
		t.Switches = t.Switches || command.Verb == "switch" || command.Verb == "checkout"
	}
	return t
}
