package attribution

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// Git may convert between the disk and a blob, and not always back to the same bytes: line ends, encodings and filters.

// asWritten returns the committed content in the form that it had on disk.
// That may differ from what a checkout gives, as when an editor saved other line ends.
func (f *File) asWritten(ctx context.Context, checkedOut snapshot.File) snapshot.File {
	const mostTried = 10
	w := f.workspace
	ids := []string{f.contents.Current.ID}
	for _, event := range slices.Backward(f.Events) {
		ids = append(ids, event.After.ID, event.Before.ID)
	}
	if !checkedOut.Exists() || checkedOut.Oversized() || checkedOut.Mode == git.ModeSymlink || len(f.Events) == 0 {
		return checkedOut
	}
	isCommitted := func(content []byte) bool {
		id, _ := w.Repo.Hash(ctx, f.Path, content) // a filter that fails tells nothing
		return id == f.headBlob.ID
	}
	from, to := lines.Ending(checkedOut.Content), lines.Ending(f.contents.Current.Content)
	if from != to && from != "" && to != "" {
		converted := snapshot.NewFile(bytes.ReplaceAll(checkedOut.Content, []byte(from), []byte(to)), checkedOut.Mode)
		fitsHistory := slices.Contains(ids, converted.ID) || !slices.Contains(ids, checkedOut.ID)
		if fitsHistory && isCommitted(converted.Content) {
			return converted
		}
	}
	mayConvert := w.Repo.MayHaveAttributes(f.Path) || bytes.Contains(f.contents.Current.Content, []byte("\r\n"))
	if slices.Contains(ids, checkedOut.ID) || !mayConvert {
		return checkedOut
	}
	filtered := sync.OnceValue(func() bool {
		return w.Repo.Attribute(ctx, f.Path, "filter")+w.Repo.Attribute(ctx, f.Path, "ident") != ""
	})
	withoutCR := func(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r"), nil) }
	tried, bare := 0, withoutCR(checkedOut.Content)
	for _, id := range slices.Compact(ids[1:]) {
		file, err := w.Store.Get(snapshot.Version{ID: id, Mode: checkedOut.Mode})
		if err != nil || !file.Exists() {
			continue
		}
		if mayBeCommitted := bytes.Equal(withoutCR(file.Content), bare) || filtered(); !mayBeCommitted {
			continue
		}
		if isCommitted(file.Content) {
			return file
		} else if tried++; tried == mostTried {
			break
		}
	}
	return checkedOut
}

// modeAsWritten returns the committed mode, or the one on disk if git takes the two for the same.
// Under core.fileMode=false every such file would otherwise hold an unknown writer's change of mode.
func (f *File) modeAsWritten(ctx context.Context) string {
	committed, onDisk := f.contents.Head.Mode, f.contents.Current.Mode
	isRegular := func(mode string) bool { return mode == git.ModeFile || mode == git.ModeExecutable }
	if committed == onDisk || !isRegular(committed) || !isRegular(onDisk) {
		return committed
	}
	settings, _ := f.workspace.Repo.Settings(ctx) // without them, the mode counts as changed
	if settings.StoredMode(onDisk, committed) == committed {
		return onDisk
	}
	return committed
}

// useEncoding has git decode a file that has a working-tree-encoding, such as UTF-16.
func (f *File) useEncoding(ctx context.Context) {
	repo := f.workspace.Repo
	mayBeEncoded := lines.IsBinary(f.contents.Current.Content) && repo.MayHaveAttributes(f.Path)
	if !mayBeEncoded || repo.Attribute(ctx, f.Path, "working-tree-encoding") == "" {
		return
	}
	convert := func(storeAs string, load func(*git.Repo, git.Blob) ([]byte, error)) weave.Recoder {
		return func(file snapshot.File) (snapshot.File, error) {
			if !file.Exists() {
				return file, nil
			}
			repo, end, err := repo.ForQuery()
			if err != nil {
				return file, err
			}
			defer end()
			id, err := repo.Store(ctx, storeAs, file.Content)
			if err != nil {
				return file, err
			}
			content, err := load(repo, git.Blob{Mode: file.Mode, ID: id})
			return snapshot.NewFile(content, file.Mode), err
		}
	}
	f.contents.Decode = convert(f.Path, func(repo *git.Repo, blob git.Blob) ([]byte, error) {
		return repo.Git("cat-file", "blob", blob.ID).Output(ctx)
	})
	f.contents.Encode = convert("", func(repo *git.Repo, blob git.Blob) ([]byte, error) {
		return repo.CheckedOut(ctx, f.Path, blob)
	})
}

// Committed returns the file's content in HEAD, in the form that it had on disk.
func (f *File) Committed(ctx context.Context) (snapshot.File, error) {
	if _, contents, err := f.Replay(ctx); err != nil || f.headBlob == f.Head {
		return contents.Head, err
	}
	return f.workspace.CheckedOut(ctx, f.Path, f.Head) // it has been renamed
}
