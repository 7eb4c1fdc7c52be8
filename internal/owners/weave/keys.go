package weave

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Lines will not do for JSON and TOML where a comma, or a one-line table, has two writers. These are then split by key.

// mostKeyBytes bounds the contents that are parsed for one file.
const mostKeyBytes = 64 << 20

// A keyHistory is the versions of a document that parse, and where they differ.
type keyHistory struct {
	head     *document.Document
	versions []*document.Document // the last is on disk
	steps    [][]*Step            // those that led to each version from the one before
	spots    []document.Spot
}

// keys returns nil unless the file is JSON or TOML that parses, in HEAD and on disk.
func (w *Weave) keys() *keyHistory {
	if !w.keysRead {
		w.keyHistory, w.keysRead = w.readKeys(), true
	}
	return w.keyHistory
}

func (w *Weave) readKeys() *keyHistory {
	format := document.FormatOf(w.path)
	if !format.HasKeys() || w.opaque || w.Lost != nil || w.renamer != nil || !w.current.Exists() {
		return nil
	}
	parsed := w.stepsToParse()
	if len(parsed)*len(w.current.Content) > mostKeyBytes {
		return nil
	}
	parse := func(content []byte, exists bool) *document.Document {
		if !exists {
			content = format.Empty()
		}
		version, _ := format.Parse(content) // a writer may have passed through a version that does not parse
		return version
	}
	k := &keyHistory{head: parse(w.headContent, w.head.mode != "")}
	var pending []*Step
	for _, step := range w.window.steps {
		if pending = append(pending, step); len(step.appends) > 0 {
			return nil
		}
		if !slices.Contains(parsed, step) {
			continue
		}
		file, err := w.load(step.After)
		if err != nil {
			return nil
		}
		if version := parse(file.Content, file.Exists()); version != nil {
			k.versions, k.steps, pending = append(k.versions, version), append(k.steps, pending), nil
		}
	}
	if k.head == nil || len(pending) > 0 {
		return nil
	}
	k.spots = document.Spots(k.head, k.versions...)
	return k
}

// stepsToParse lists those whose contents are read by key. In a large file a writer's edits in one turn count as one.
func (w *Weave) stepsToParse() []*Step {
	const littleWork = 1 << 20
	steps := w.window.steps
	if len(steps)*len(w.current.Content) <= littleWork {
		return steps
	}
	return lists.Filter(steps, func(step *Step) bool {
		if step.index <= w.window.base || step.index == w.window.anchor || step.index == len(steps)-1 {
			return true
		}
		next := steps[step.index+1]
		sameOwner := step.owner() != "" && step.owner() == next.owner()
		alike := sameOwner && step.Likely == next.Likely && step.Turn == next.Turn
		return !alike || !step.Kind.DirectEdit() || !next.Kind.DirectEdit()
	})
}

// linesWillDo reports whether the writers' changes lie apart and keep their places, so that no version need be parsed.
func (w *Weave) linesWillDo() bool {
	if !document.FormatOf(w.path).HasKeys() {
		return true
	}
	isReformatted := func(l *line) bool { return l.cosmetic && !l.inHead }
	return w.isRecorded() && !w.hasUnseenChange() && len(w.moves) == 0 && len(w.lineOverlaps()) == 0 &&
		!w.undoneByKey() && !slices.ContainsFunc(w.lines, isReformatted)
}

// rivals returns the writers who have changed a key, or a comment, that another has changed too.
func (k *keyHistory) rivals(w *Weave) map[string]bool {
	rivals := map[string]bool{}
	for _, overlap := range lists.Filter(w.lineOverlaps(), Overlap.isOnComments) {
		for _, side := range overlap.Sides {
			rivals[side.Writer] = true
		}
	}
	for _, spot := range k.spots {
		if standing := k.standing(w, spot); (&lineGroup{steps: standing}).hasRivals() {
			for _, step := range standing {
				rivals[step.owner()] = true
			}
		}
	}
	return rivals
}

// standing lists the uncommitted steps that have changed a spot, and have not been taken back.
func (k *keyHistory) standing(w *Weave, spot document.Spot) (standing []*Step) {
	for at := len(k.versions) - 1; at > 0 && !spot.IsShell(); at-- {
		if earlier := k.restored(spot, at); earlier > 0 {
			at = earlier + 1
		} else if spot.In(k.versions[at-1]) != spot.In(k.versions[at]) {
			standing = append(standing, lists.Filter(k.steps[at], w.isOpen)...)
		}
	}
	if !w.isRecorded() {
		standing = union(standing, k.authors(spot))
	}
	return standing
}

// authors lists the steps that have changed a spot since it last had HEAD's value.
func (k *keyHistory) authors(spot document.Spot) (authors []*Step) {
	committed := spot.In(k.head)
	for at := len(k.versions) - 1; at > 0 && spot.In(k.versions[at]) != committed; at-- {
		if earlier := k.restored(spot, at); earlier > 0 {
			at = earlier + 1
		} else if spot.In(k.versions[at-1]) != spot.In(k.versions[at]) {
			authors = union(authors, lists.Filter(k.steps[at], func(s *Step) bool { return s.Kind != journal.Pull }))
		}
	}
	return authors
}

func (k *keyHistory) disk() *document.Document { return k.versions[len(k.versions)-1] }

// changes lists how the disk differs from HEAD, and by whom.
func (k *keyHistory) changes() (changes []Change) {
	for i, spot := range k.spots {
		if spot.In(k.disk()) == spot.In(k.head) {
			continue
		}
		authors := k.authors(spot)
		if len(authors) == 0 {
			authors = []*Step{{}}
		}
		changes = append(changes, Change{Text: spot.Describe(k.disk()), Authors: authors, spot: &k.spots[i]})
	}
	return changes
}

// restored returns the earlier version whose value an undo put back at a spot, or 0.
func (k *keyHistory) restored(spot document.Spot, at int) int {
	if len(k.steps[at]) != 1 || !k.steps[at][0].undoes() {
		return 0
	}
	earlier := at - 1
	for earlier > 0 && spot.In(k.versions[earlier]) != spot.In(k.versions[at]) {
		earlier--
	}
	return earlier
}

// withKeys renders some key changes.
// A commit is HEAD with those, and what stays on disk is the disk without the others.
func (w *Weave) withKeys(changes []Change, forCommit bool) (Rendering, error) {
	k, mode := w.keys(), cmp.Or(w.head.mode, w.current.Mode)
	start, source := k.disk(), k.head
	if forCommit {
		start, source = source, start
	}
	var copies []document.Transplant
	for _, change := range k.changes() {
		if slices.ContainsFunc(changes, func(chosen Change) bool { return chosen.spot == change.spot }) == forCommit {
			copies = append(copies, document.Transplant{Spot: *change.spot, From: source})
		}
	}
	if slices.ContainsFunc(changes, func(chosen Change) bool { return chosen.aspect == permissions }) {
		mode = w.current.Mode
	}
	return w.renderKeys(start, copies, mode)
}

func (w *Weave) renderKeys(start *document.Document, copies []document.Transplant, mode string) (Rendering, error) {
	result, err := w.keys().transplanted(start, copies)
	if err != nil {
		return Rendering{}, err
	}
	if tangle := w.checkSyntax(result.Content()); tangle != nil {
		return Rendering{}, tangle
	}
	return w.compared(snapshot.NewFile(result.Content(), mode))
}

// agree reports whether a rendering by lines will do beside the one by key, as it has the same values or that one
// failed.
// Contested keys may differ, since lines can part what is one key, such as a list.
func (w *Weave) agree(byLines Rendering, linesErr error, byKey Rendering, keyErr error, contested ...Change) bool {
	if linesErr != nil || keyErr != nil {
		return linesErr == nil
	}
	one, other := w.parse(byLines.File), w.parse(byKey.File)
	if one == nil || other == nil {
		return false
	}
	var copies []document.Transplant
	for _, change := range contested {
		copies = append(copies, document.Transplant{Spot: *change.spot, From: one})
	}
	other, err := other.With(copies)
	return err == nil && one.Equal(other)
}

// parse reads a file as it would be on disk. It returns nil if that does not parse.
func (w *Weave) parse(file snapshot.File) *document.Document {
	if !file.Exists() {
		return w.parseText(document.FormatOf(w.path).Empty())
	}
	return w.parseText(w.text(file))
}

func (w *Weave) parseText(content []byte) *document.Document {
	format := document.FormatOf(w.path)
	if !format.HasKeys() {
		return nil
	}
	parsed, _ := format.Parse(content)
	return parsed
}

// undoneByKey reports whether an undo has made lines that the file never had. Nothing tells whose work is in those.
func (w *Weave) undoneByKey() bool {
	return slices.ContainsFunc(w.lines, func(l *line) bool {
		return l.toggles[0].step.undoes() && l.toggles[0].step.index > w.window.base
	})
}

// splitByKey replaces a split by lines, unless that gives the right keys to both sides.
func (w *Weave) splitByKey(byLines Split, sort func([]Change) Split) Split {
	if w.keys() == nil {
		return byLines
	}
	byKey := sort(w.keys().changes())
	agree := func(lineChanges, keyChanges []Change, forCommit bool) bool {
		one, oneErr := w.with(lineChanges, forCommit)
		other, err := w.withKeys(keyChanges, forCommit)
		return w.agree(one, oneErr, other, err, byKey.Collisions...)
	}
	undoneKeysCollide := len(byKey.Collisions) > 0 && w.undoneByKey()
	if len(byLines.Collisions) == 0 && !undoneKeysCollide && agree(byLines.Mine, byKey.Mine, true) &&
		agree(slices.Concat(byLines.Others, byLines.Likely), slices.Concat(byKey.Others, byKey.Likely), false) {
		return byLines
	}
	return w.withKeyless(byKey, sort)
}

// withKeyless adds to a split by key the modes and comments, which have no key.
func (w *Weave) withKeyless(byKey Split, sort func([]Change) Split) Split {
	keyless := sort(lists.Filter(w.Changes(), func(c Change) bool {
		isComment := c.line != nil && lines.IsComment(c.Text)
		return c.aspect == permissions || isComment
	}))
	for _, group := range []*[]Change{&keyless.Mine, &keyless.Others, &keyless.Likely} {
		for i := range *group {
			(*group)[i].besideKeys = true
		}
	}
	byKey.Others, byKey.Likely = append(byKey.Others, keyless.Others...), append(byKey.Likely, keyless.Likely...)
	if len(byKey.Mine) > 0 {
		byKey.Mine = append(byKey.Mine, keyless.Mine...)
	}
	return byKey
}

// Overview is Changes for telling whose a file is.
// Where lines have mixed up the writers of JSON or TOML, it goes by key.
func (w *Weave) Overview() []Change {
	byLines := w.Changes()
	mixed := func(c Change) bool {
		return slices.ContainsFunc(c.Authors, func(s *Step) bool {
			return s.Unknown() || !slices.Equal(s.Writers(), c.Authors[0].Writers())
		})
	}
	if !slices.ContainsFunc(byLines, mixed) || w.linesWillDo() || w.keys() == nil {
		return byLines
	}
	byKey := w.keys().changes()
	if all, err := w.withKeys(byKey, true); err == nil && all.Version == w.current.Version {
		return byKey
	}
	return append(lists.Filter(byLines, func(c Change) bool { return len(c.Authors) == 1 || !mixed(c) }), byKey...)
}

// undoKeys returns what a rewind should leave at each spot that it changes, and the later steps that stand in its way.
func (u *undoer) undoKeys(k *keyHistory) (copies []document.Transplant, blockers []*Step) {
	var heads []*document.Document
	for _, head := range u.heads {
		heads = append(heads, u.parse(head)) // nil if it does not parse
	}
	for _, spot := range k.spots {
		committedSince := slices.ContainsFunc(heads, func(past *document.Document) bool {
			return past == nil || spot.In(past) != spot.In(k.head)
		})
		var later []*Step
		var from *document.Document
		isCommitted := func(at int) bool { return committedSince && spot.In(k.versions[at]) == spot.In(k.head) }
		for at := len(k.versions) - 1; at > 0 && !isCommitted(at); at-- {
			switch selected := lists.Filter(k.steps[at], u.selected); {
			case spot.In(k.versions[at]) == spot.In(k.versions[at-1]):
			case len(selected) == 0 && k.restored(spot, at) > 0:
				at = k.restored(spot, at) + 1
			case len(selected) == 0:
				later = append(later, k.steps[at]...)
			case len(later) > 0 || len(selected) < len(k.steps[at]):
				if spot.In(k.disk()) != "" && !spot.IsShell() {
					unselected := lists.Filter(k.steps[at], func(s *Step) bool { return !u.selected(s) })
					blockers = union(blockers, append(later, unselected...))
				}
			default:
				from = k.versions[at-1]
			}
		}
		if from != nil {
			copies = append(copies, document.Transplant{Spot: spot, From: from})
		}
	}
	return copies, blockers
}

// byKey is the result of a rewind by lines if that has the right keys, and else that of one by key.
func (u *undoer) byKey(byLines Undo, err error) (Undo, error) {
	if err == nil && len(byLines.Blockers) == 0 && u.linesWillDo() {
		return byLines, nil
	}
	k := u.keys()
	if k == nil {
		return byLines, err
	}
	copies, blockers := u.undoKeys(k)
	byKey, keyErr := u.renderKeys(k.disk(), copies, cmp.Or(byLines.Mode, u.current.Mode))
	onlyKeysBlocked := err == nil && len(blockers) > 0 && !u.undoneByKey()
	linesSuffice := func() bool { return u.agree(byLines.Rendering, err, byKey, keyErr) || onlyKeysBlocked }
	switch {
	case len(byLines.Blockers) == 0 && linesSuffice():
		return byLines, nil
	case len(blockers) > 0:
		return Undo{Blockers: blockers}, nil
	}
	return Undo{Rendering: byKey, Committed: byLines.Committed}, keyErr
}
