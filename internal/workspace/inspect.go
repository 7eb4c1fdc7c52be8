package workspace

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// A File is one path with what the journal knows of its uncommitted change.
type File struct {
	git.Entry
	Events []journal.Event
	// Steps made what is still uncommitted. One without a writer stands for unknown work.
	Steps []*ownership.Step
	// Collisions are the lines that more than one writer changed.
	Collisions []ownership.Change

	workspace *Workspace
	chain     *ownership.Chain
	contents  ownership.Contents
	headBlob  git.Blob
	from      string // the path that headBlob is at, if the file has been renamed since
	headKnown bool
	weave     *ownership.Weave
	rewriting map[*ownership.Step]bool // once lines are attributed: the Steps that did more than reformat
}

// Inspect attributes each entry's change. A path that the journal never saw is not even read.
func (w *Workspace) Inspect(ctx context.Context, entries []git.Entry) ([]*File, error) {
	open := w.Journal.Calls()
	files := make([]*File, len(entries))
	errs := make([]error, len(entries))
	var group sync.WaitGroup
	for worker := range min(len(entries), runtime.NumCPU()) {
		group.Go(func() {
			for i := worker; i < len(entries); i += min(len(entries), runtime.NumCPU()) {
				files[i], errs[i] = w.inspect(ctx, entries[i], open, nil)
			}
		})
	}
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// InspectPaths inspects the uncommitted changes under paths, or in the whole tree.
func (w *Workspace) InspectPaths(ctx context.Context, paths []string) (*git.Status, []*File, error) {
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, nil, err
	}
	files, err := w.Inspect(ctx, status.Entries)
	return status, files, err
}

// InspectAny is Inspect for one path, which may be clean or ignored and then has only its events.
func (w *Workspace) InspectAny(ctx context.Context, entry git.Entry) (*File, error) {
	if entry.Ignored || !entry.Untracked && entry.Staged == '.' && entry.Unstaged == '.' {
		return &File{Entry: entry, Events: w.Journal.Latest(entry.Path), workspace: w}, nil
	}
	return w.inspect(ctx, entry, w.Journal.Calls(), nil)
}

// InspectContent attributes the given content of a path, in place of what is on disk.
func (w *Workspace) InspectContent(ctx context.Context, entry git.Entry, content snapshot.File) (*File, error) {
	return w.inspect(ctx, entry, w.Journal.Calls(), &content)
}

func (w *Workspace) inspect(ctx context.Context, entry git.Entry, open []journal.Call, content *snapshot.File) (*File, error) {
	file := &File{Entry: entry, Events: w.historyOf(entry), workspace: w, Steps: []*ownership.Step{{}}}
	if entry.Submodule && entry.Untracked {
		file.Steps = file.nestedSteps(open)
	}
	if entry.Submodule || len(file.Events) == 0 && len(open) == 0 && content == nil {
		return file, nil
	}
	if content == nil {
		onDisk, err := snapshot.Read(w.Repo.Abs(entry.Path))
		if err != nil {
			return file, nil //nolint:nilerr // an unreadable file is somebody's unknown work
		}
		content, file.Events = &onDisk, w.historyUpTo(entry.Path, file.Events, onDisk.Version, time.Now())
	}
	file.Events = append(file.Events, w.unsettled(open, file, content.Version)...)
	file.contents.Current = *content
	if len(file.Events) == 0 {
		return file, nil
	}
	if err := file.link(ctx); err != nil {
		return nil, err
	}
	if steps, sole := file.chain.Sole(); sole {
		file.Steps = steps
	} else if err := file.attributeLines(ctx); err != nil {
		return nil, err
	}
	if len(file.Steps) == 0 && (entry.Staged != '.' || entry.Conflicted) {
		file.Steps, file.rewriting = file.stagedSteps(), nil
	}
	return file, nil
}

// stagedSteps attributes a change that is in the index only, if one writer's edits led to that content.
func (f *File) stagedSteps() []*ownership.Step {
	staged := snapshot.OfBlob(f.Index)
	for i, event := range slices.Backward(f.Events) {
		if event.HasContent() && event.After == staged && staged.Exists() {
			if steps, sole := ownership.NewChain(f.Events[:i+1], snapshot.OfBlob(f.Head), staged).Sole(); sole && len(steps) > 0 {
				return steps
			}
			break
		}
	}
	return []*ownership.Step{{}}
}

// link builds the chain, fetching HEAD's content only if the journal does not know its id.
func (f *File) link(ctx context.Context) error {
	f.headBlob, f.contents.Load = f.Head, f.workspace.Store.Get
	head := snapshot.OfBlob(f.headBlob)
	f.chain = ownership.NewChain(f.Events, head, f.contents.Current.Version)
	if earlier := f.chain.EarlierPaths(); len(earlier) > 0 && (!f.Head.Exists() || f.RenamedFrom != "") {
		blobs, _ := f.workspace.Repo.BlobsAt(ctx, "HEAD", earlier) // it fails on an unborn branch, which has none
		for _, f.from = range earlier {
			if f.headBlob = blobs[f.from]; f.headBlob.Exists() {
				break
			}
		}
		return f.fetchHead(ctx)
	}
	if f.chain.KnowsHead() && f.workspace.Store.Has(head) || !head.Exists() {
		return nil
	}
	return f.fetchHead(ctx)
}

func (f *File) fetchHead(ctx context.Context) (err error) {
	if f.contents.Head, err = f.workspace.CheckedOut(ctx, f.Path, f.headBlob); err != nil {
		return err
	}
	events := slices.Clone(f.Events)
	for i := range events { // an open call knows a clean file only by its blob
		if events[i].Before.ID == f.headBlob.ID {
			events[i].Before.ID = f.contents.Head.ID
		}
	}
	f.headKnown, f.chain = true, ownership.NewChain(events, f.contents.Head.Version, f.contents.Current.Version).RenamedFrom(f.from)
	return nil
}

// Replay returns the file's chain with the contents that replaying it needs.
func (f *File) Replay(ctx context.Context) (*ownership.Chain, ownership.Contents, error) {
	var err error
	if f.chain == nil {
		if f.contents.Current, err = snapshot.Read(f.workspace.Repo.Abs(f.Path)); err == nil {
			err = f.link(ctx)
		}
	}
	if err == nil && !f.headKnown {
		err = f.fetchHead(ctx)
	}
	return f.chain, f.contents, err
}

// Weave returns the file's line ownership.
func (f *File) Weave(ctx context.Context) (*ownership.Weave, error) {
	if f.weave == nil {
		chain, contents, err := f.Replay(ctx)
		if err != nil {
			return nil, err
		}
		f.weave = chain.Weave(contents)
	}
	return f.weave, nil
}

// OldPath returns the committed path that the file was seen to be renamed from, if that is still gone, or "".
func (f *File) OldPath() string {
	if f.from == "" || !f.headBlob.Exists() || disk.Exists(f.workspace.Repo.Abs(f.from)) {
		return ""
	}
	return f.from
}

// Current returns the content that was attributed. It is set once Weave or Replay has been called.
func (f *File) Current() snapshot.File { return f.contents.Current }

func (f *File) attributeLines(ctx context.Context) error {
	weave, err := f.Weave(ctx)
	if err != nil {
		return err
	}
	f.Steps, f.rewriting = nil, map[*ownership.Step]bool{}
	seen := map[*ownership.Step]bool{}
	for _, change := range weave.Changes() {
		for _, author := range change.Authors {
			f.rewriting[author] = f.rewriting[author] || !change.Cosmetic()
			if !seen[author] {
				seen[author], f.Steps = true, append(f.Steps, author)
			}
		}
		if len(Credit(change.Authors).Writers) > 1 && len(change.Authors) > 1 &&
			slices.ContainsFunc(change.Authors, func(s *ownership.Step) bool { return !s.Kind.Cooperative() }) {
			f.Collisions = append(f.Collisions, change)
		}
	}
	return nil
}

// historyOf returns a path's events. For a glance, those since the content in HEAD are enough if they are few.
func (w *Workspace) historyOf(entry git.Entry) []journal.Event {
	if w.Glancing && entry.Head.Exists() && entry.RenamedFrom == "" {
		if events, found := w.Journal.Since(entry.Path, entry.Head.ID); found {
			return events
		}
	}
	return w.Journal.History(entry.Path)
}
