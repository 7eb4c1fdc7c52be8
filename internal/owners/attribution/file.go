package attribution

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A File is one path with what the journal knows of its uncommitted change.
type File struct {
	git.Entry
	Events []journal.Event
	// Steps made what is still uncommitted. One without a writer stands for unknown work.
	Steps []*weave.Step
	// Collisions are the lines that more than one writer changed.
	Collisions []weave.Change
	// ReadAt is when the file was read from disk.
	ReadAt journal.Position

	workspace    *workspace.Workspace
	chain        *weave.Chain
	contents     weave.Contents
	headBlob     git.Blob
	from         string // the path that headBlob is at, if the file has been renamed since
	headKnown    bool
	contentKnown bool
	woven        *weave.Weave
	rewriting    map[*weave.Step]bool // once lines are attributed: the Steps that did more than reformat
}

// stagedSteps attributes a change that is in the index only, if one writer's edits led to that content.
func (f *File) stagedSteps() []*weave.Step {
	staged := snapshot.OfBlob(f.Index)
	for i, event := range slices.Backward(f.Events) {
		if event.HasContent() && event.After == staged && staged.Exists() {
			steps, sole := f.newChain(f.Events[:i+1], snapshot.OfBlob(f.Head), staged).Sole()
			if sole && len(steps) > 0 {
				return steps
			}
			break
		}
	}
	return []*weave.Step{{}}
}

func (f *File) newChain(events []journal.Event, head, current snapshot.Version) *weave.Chain {
	return weave.NewChain(events, head, current).Inherited(f.workspace.Heir)
}

// link builds the chain, fetching HEAD's content only if the journal does not know its id.
func (f *File) link(ctx context.Context) error {
	f.headBlob, f.contents.Load, f.contents.Path = f.Head, f.workspace.Store.Get, f.Path
	head := snapshot.OfBlob(f.headBlob)
	f.chain = f.newChain(f.Events, head, f.contents.Current.Version)
	headMayBeElsewhere := !f.Head.Exists() || f.RenamedFrom != ""
	if earlier := f.chain.EarlierPaths(); len(earlier) > 0 && headMayBeElsewhere {
		blobs, _ := f.workspace.Repo.BlobsAt(ctx, "HEAD", earlier) // it fails on an unborn branch, which has none
		for _, f.from = range earlier {
			if f.headBlob = blobs[f.from]; f.headBlob.Exists() {
				break
			}
		}
		return f.fetchHead(ctx)
	}
	isStored := f.chain.KnowsHead() && f.workspace.Store.Has(head)
	if isStored || !head.Exists() {
		return nil
	}
	return f.fetchHead(ctx)
}

func (f *File) fetchHead(ctx context.Context) (err error) {
	if f.contents.Head, err = f.workspace.CheckedOut(ctx, f.Path, f.headBlob); err != nil {
		return err
	}
	f.contents.Head = f.asWritten(ctx, f.contents.Head)
	f.contents.Head.Mode = f.modeAsWritten(ctx)
	f.useEncoding(ctx)
	events := slices.Clone(f.Events)
	for i := range events { // an open call knows a clean file only by its blob
		if events[i].Before.ID == f.headBlob.ID {
			events[i].Before.ID = f.contents.Head.ID
		}
		if events[i].Before == (snapshot.Version{ID: f.contents.Head.ID, Mode: f.headBlob.Mode}) {
			events[i].Before.Mode = f.contents.Head.Mode
		}
	}
	f.chain = f.newChain(events, f.contents.Head.Version, f.contents.Current.Version).RenamedFrom(f.from)
	f.headKnown = true
	return nil
}

// Replay returns the file's chain with the contents that replaying it needs.
func (f *File) Replay(ctx context.Context) (*weave.Chain, weave.Contents, error) {
	var err error
	if !f.contentKnown {
		f.contents.Current, err = snapshot.Read(f.workspace.Repo.Named(f.Path))
		f.contentKnown = err == nil
	}
	if err == nil && f.chain == nil {
		err = f.link(ctx)
	}
	if err == nil && !f.headKnown {
		err = f.fetchHead(ctx)
	}
	return f.chain, f.contents, err
}

// Weave returns the file's line ownership.
func (f *File) Weave(ctx context.Context) (*weave.Weave, error) {
	if f.woven == nil {
		chain, contents, err := f.Replay(ctx)
		if err != nil {
			return nil, err
		}
		f.woven = chain.Weave(contents)
	}
	return f.woven, nil
}

// WeaveToUndo is Weave for taking steps back. Lines that a writer deleted must then return even if HEAD never had them.
func (f *File) WeaveToUndo(ctx context.Context) (*weave.Weave, error) {
	chain, contents, err := f.Replay(ctx)
	if err != nil || chain.KnowsHead() || f.from != "" {
		return f.Weave(ctx)
	}
	same := map[string]bool{}
	return chain.DatingHead(func(commit string) bool {
		if _, asked := same[commit]; !asked {
			blobs, err := f.workspace.Repo.BlobsAt(ctx, commit, []string{f.Path})
			same[commit] = err == nil && blobs[f.Path] == f.Head
		}
		return same[commit]
	}).Weave(contents), nil
}

// Woven returns the file's line ownership if it took that to attribute the file, as several writers have been at it, or
// nil.
func (f *File) Woven() *weave.Weave { return f.woven }

// OldPath returns the committed path that the file was seen to be renamed from, if that is still gone, or "".
func (f *File) OldPath() string {
	if f.from == "" || !f.headBlob.Exists() || disk.Exists(f.workspace.Repo.Named(f.from)) {
		return ""
	}
	return f.from
}

// Current returns the content that was attributed. It is set once Weave or Replay has been called.
func (f *File) Current() snapshot.File { return f.contents.Current }

func (f *File) attributeLines(ctx context.Context) error {
	woven, err := f.Weave(ctx)
	if err != nil {
		return err
	}
	f.Steps, f.rewriting = nil, map[*weave.Step]bool{}
	seen := map[*weave.Step]bool{}
	for _, change := range woven.Overview() {
		for _, author := range change.Authors {
			f.rewriting[author] = f.rewriting[author] || !change.Cosmetic()
			if !seen[author] {
				seen[author], f.Steps = true, append(f.Steps, author)
			}
		}
		if len(Credit(change.Authors).Writers) > 1 && len(change.Authors) > 1 &&
			slices.ContainsFunc(change.Authors, func(s *weave.Step) bool { return !s.Kind.Cooperative() }) {
			f.Collisions = append(f.Collisions, change)
		}
	}
	return nil
}

// attribute works out the Steps that led to a content.
func (f *File) attribute(ctx context.Context, content snapshot.File) error {
	f.contents.Current, f.contentKnown = content, true
	if len(f.Events) == 0 {
		return nil
	}
	if err := f.link(ctx); err != nil {
		return err
	}
	if steps, sole := f.chain.Sole(); sole {
		f.Steps = steps
		return nil
	}
	return f.attributeLines(ctx)
}

// Paths lists the files' paths.
func Paths(files []*File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// Assuming returns the file as it would be attributed after some more events, which need not be recorded.
func (f *File) Assuming(ctx context.Context, events ...journal.Event) (*File, error) {
	later := &File{Entry: f.Entry, Events: slices.Clone(f.Events), ReadAt: f.ReadAt, workspace: f.workspace}
	for _, event := range events {
		event.Time, event.Seq = f.workspace.Now, journal.PositionAfter(later.Events)
		later.Events = append(later.Events, event)
	}
	return later, later.attribute(ctx, f.Current())
}

// Workspace returns the one in which the file was inspected.
func (f *File) Workspace() *workspace.Workspace { return f.workspace }
