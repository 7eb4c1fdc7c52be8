package weave

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A line is one that the file held at some time. Deleted lines keep their place.
type line struct {
	text     string
	toggles  []toggle // the first adds it; until there is a second, lines share the list
	inHead   bool
	cosmetic bool // it differs from what it replaced only in what formatters change
	shifted  bool // it is cosmetic, but its new indentation may have a meaning
	reunited bool // it has changed places with an equal line, and so counts as committed
	*lineLinks
}

// lineLinks holds what few lines have.
type lineLinks struct {
	replaced   []*line
	replacedBy []*line
	marks      *move // set if it is no line of the file, but a mark of this move
}

// noLinks is shared by all lines that have none, and is never written.
var noLinks = &lineLinks{}

// linked returns a line's links for writing.
func (l *line) linked() *lineLinks {
	if l.lineLinks == noLinks {
		l.lineLinks = &lineLinks{}
	}
	return l.lineLinks
}

type toggle struct {
	step     *Step
	alive    bool
	restyled bool // the line went only to be replaced by another form of itself
}

func (l *line) last() toggle { return l.toggles[len(l.toggles)-1] }
func (l *line) alive() bool  { return l.last().alive }
func (l *line) dead() bool   { return !l.alive() }

// A shape is what a file has besides lines.
type shape struct {
	mode    string // "" when there is no file
	unended string // the terminator that its last line lacks
	bom     string // the byte order mark that it begins with
}

type shapeChange struct {
	step     *Step
	from, to shape
}

// A Weave holds every line that a file has had since HEAD, in order, with who added and removed it.
type Weave struct {
	lines      []*line
	moves      []*move
	shapes     []shapeChange
	head       shape
	window     window
	opaque     bool             // the whole content counts as one line: its id
	renamer    *Step            // the uncommitted rename that gave the file its name
	lastAppend journal.Position // as in Chain
	load       Loader           // in UTF-8
	loadRaw    Loader           // as on disk
	current    snapshot.File
	chain      *Chain // with raw, what it was made from
	raw        Contents

	path           string
	headVersion    snapshot.Version
	headContent    []byte
	decode, encode Recoder
	keyHistory     *keyHistory
	keysRead       bool
	moveKeys       map[string]string
	changes        []Change
	changesFound   bool
	insertions     []insertion
	deletions      map[fingerprint][]deletion
	retyped        [][]*line // each has a deleted block, and the same lines as another writer wrote them elsewhere
	overlaps       []Overlap
	overlapsFound  bool
	blurs          []blur
	// Lost is a step whose content is no longer stored. Its lines count as those of the next step, or as unknown.
	Lost *Step
}

// A blur is some steps by several writers whose changes are known only in sum, as the contents between them are lost.
type blur struct {
	steps   []*Step
	standIn *Step
}

// A Loader fetches a version's content.
type Loader func(snapshot.Version) (snapshot.File, error)

// Contents is what a Weave needs besides the chain.
type Contents struct {
	Head, Current snapshot.File
	Load          Loader
	Path          string // tells its language
	// Decode and Encode, if set, convert between the file's encoding on disk and UTF-8.
	Decode, Encode Recoder
}

// A Recoder converts a content.
type Recoder func(snapshot.File) (snapshot.File, error)

// decoded returns the contents in UTF-8, still under their versions on disk. If that fails, they stay as they are.
func (c Contents) decoded() Contents {
	same := func(file snapshot.File) (snapshot.File, error) { return file, nil }
	if c.Decode != nil {
		decode := func(file snapshot.File) (snapshot.File, error) {
			text, err := c.Decode(file)
			return snapshot.File{Version: file.Version, Content: text.Content}, err
		}
		head, headErr := decode(c.Head)
		current, err := decode(c.Current)
		if cmp.Or(headErr, err) == nil {
			return Contents{head, current, func(version snapshot.Version) (snapshot.File, error) {
				file, err := c.Load(version)
				if err != nil {
					return file, err
				}
				return decode(file)
			}, c.Path, c.Decode, c.Encode}
		}
	}
	return Contents{c.Head, c.Current, c.Load, c.Path, same, same}
}

// Weave replays the chain since HEAD.
func (c *Chain) Weave(contents Contents) *Weave {
	w := c.weave(c.window(len(c.steps)), contents)
	w.reunite()
	return w
}

func isOpaque(file snapshot.File) bool {
	return file.Oversized() || file.Mode == git.ModeSymlink || lines.IsBinary(file.Content)
}

func (c *Chain) weave(found window, contents Contents) *Weave {
	raw := contents
	contents = contents.decoded()
	w := &Weave{
		window: found, lastAppend: c.lastAppend, current: contents.Current,
		opaque: isOpaque(contents.Head) || isOpaque(contents.Current), path: contents.Path,
		headContent: contents.Head.Content, decode: contents.Decode, encode: contents.Encode,
		moveKeys: map[string]string{},
	}
	w.chain, w.raw = c, raw
	w.deletions = map[fingerprint][]deletion{}
	w.headVersion, w.load, w.loadRaw = contents.Head.Version, contents.loader(), raw.loader()
	if renames := c.renames(); len(renames) > 0 {
		w.renamer = renames[len(renames)-1]
	}
	var skipped []*Step
	for i, step := range found.steps {
		step.index = i
		file := snapshot.File{Version: step.After}
		if !w.opaque {
			var err error
			if file, err = w.load(step.After); err != nil {
				w.Lost, skipped = step, append(skipped, step)
				continue
			}
		}
		if i == 0 && found.exact && step.After.ID == contents.Head.ID {
			step = &Step{} // it stands for more than its writer did
		}
		w.apply(w.standIn(step, skipped), file)
		skipped = nil
		lastChanceToAlign := i == len(found.steps)-1 && w.head == (shape{}) && contents.Head.Exists()
		if i == found.anchor || lastChanceToAlign {
			w.alignAcrossMoves(contents.Head, found.exact && i == found.anchor)
		}
	}
	return w
}

// loader is Load, without reading the two contents that are at hand.
func (c Contents) loader() Loader {
	return func(version snapshot.Version) (snapshot.File, error) {
		for _, known := range []snapshot.File{c.Head, c.Current} {
			if known.ID == version.ID && !known.Oversized() {
				return snapshot.File{Version: version, Content: known.Content}, nil
			}
		}
		return c.Load(version)
	}
}

// standIn returns the author of a step's changes together with those of the lost steps before it.
func (w *Weave) standIn(step *Step, lost []*Step) *Step {
	isAlike := func(other *Step) bool {
		return other.index > 0 && other.owner() != "" && other.owner() == step.owner() && other.Likely == step.Likely
	}
	if all(lost, isAlike) {
		return step
	}
	unknown := &Step{Event: journal.Event{After: step.After}, index: step.index}
	w.blurs = append(w.blurs, blur{append(lost, step), unknown})
	return unknown
}

// split gives the last line a terminator, and takes a byte order mark off the first, so that a line added beside them
// changes neither.
func (w *Weave) split(file snapshot.File) ([]string, shape) {
	if !file.Exists() {
		return nil, shape{}
	}
	if w.opaque {
		return []string{file.ID}, shape{mode: file.Mode}
	}
	content := bytes.TrimPrefix(file.Content, []byte(text.BOM))
	texts, form := lines.Split(content), shape{
		mode: file.Mode, bom: string(file.Content[:len(file.Content)-len(content)]),
	}
	if last := len(texts) - 1; last >= 0 && !strings.HasSuffix(texts[last], "\n") {
		form.unended = "\n"
		if bytes.Contains(file.Content, []byte("\r\n")) {
			form.unended = "\r\n"
		}
		texts[last] += form.unended
	}
	return texts, form
}

func (w *Weave) shape() shape {
	if len(w.shapes) == 0 {
		return shape{}
	}
	return w.shapes[len(w.shapes)-1].to
}

// living returns the present lines' texts and their places in the weave.
func (w *Weave) living() (texts []string, places []int) {
	texts, places = make([]string, 0, len(w.lines)), make([]int, 0, len(w.lines))
	for place, l := range w.lines {
		if l.alive() {
			texts, places = append(texts, l.text), append(places, place)
		}
	}
	return texts, places
}

// region returns the part of the weave between the living lines around [start, end).
func (w *Weave) region(places []int, start, end int) (from, to int) {
	from, to = 0, len(w.lines)
	if start > 0 {
		from = places[start-1] + 1
	}
	if end < len(places) {
		to = places[end]
	}
	return from, to
}

// fits reports whether stored hunks really turn old into next.
func fits(hunks []lines.Hunk, old, next []string) bool {
	oldAt, nextAt := 0, 0
	end := lines.Hunk{OldStart: len(old), OldEnd: len(old), NewStart: len(next), NewEnd: len(next)}
	for _, h := range append(slices.Clip(hunks), end) {
		fitsOld := oldAt <= h.OldStart && h.OldStart <= h.OldEnd && h.OldEnd <= len(old)
		fitsNext := nextAt <= h.NewStart && h.NewStart <= h.NewEnd && h.NewEnd <= len(next)
		if !fitsOld || !fitsNext || !slices.Equal(old[oldAt:h.OldStart], next[nextAt:h.NewStart]) {
			return false
		}
		oldAt, nextAt = h.OldEnd, h.NewEnd
	}
	return true
}
