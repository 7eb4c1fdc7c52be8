package share

import (
	"bytes"
	"cmp"
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// store writes a content as git add would if it were on disk.
// git add goes by the index for a mode or a line end that the disk cannot tell. A part of a file goes by HEAD instead,
// as what is staged may be a neighbour's.
func (s *Work) store(ctx context.Context, file *attribution.File, content snapshot.File) (git.Blob, error) {
	if !content.Exists() {
		return git.Blob{}, nil
	}
	isWhole, known := content.Version == file.Current().Version, cmp.Or(file.Head, file.Index)
	if isWhole {
		known = cmp.Or(file.Index, file.Head)
	}
	mode, filters := s.request.Settings.StoredMode(content.Mode, known.Mode), file.Path
	// git leaves the CRLF in a file that it already has with CRLF, unless an attribute insists. A part keeps them even
	// then, as the file's other lines must stay as they are. A filter is never skipped, as it may take secrets out.
	keepsCRLF := func() bool {
		return known.IsFile() && bytes.Contains(content.Content, []byte("\r\n")) &&
			!s.w.Repo.HasConvertingAttribute(ctx, file.Path) && !s.w.ConvertsBack(ctx, file.Path, known) &&
			(!isWhole || !s.w.Repo.AlwaysConvertsCRLF(ctx, file.Path))
	}
	if mode == git.ModeSymlink || keepsCRLF() {
		filters = ""
	}
	id, err := s.w.Repo.Store(ctx, filters, content.Content)
	return git.Blob{Mode: mode, ID: id}, err
}
