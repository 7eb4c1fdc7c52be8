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
// git add looks at the file's staged version to choose the mode and the line ends. For a part of a file the committed
// version takes that place, as a neighbour may have staged the file.
func (s *Work) store(ctx context.Context, file *attribution.File, content snapshot.File) (blob git.Blob, err error) {
	if !content.Exists() {
		return blob, nil
	}
	isWhole, known := content.Version == file.Current().Version, cmp.Or(file.Head, file.Index)
	if isWhole {
		known = cmp.Or(file.Index, file.Head)
	}
	blob.Mode = s.request.Settings.StoredMode(content.Mode, known.Mode)
	if blob.Mode == git.ModeSymlink || !isWhole && s.keepsCRLF(ctx, file.Path, content.Content, known) {
		blob.ID, err = s.w.Repo.Store(ctx, "", content.Content)
	} else {
		blob.ID, err = s.w.Repo.StoreOver(ctx, file.Path, content.Content, known, s.tempDir)
	}
	return blob, err
}

// keepsCRLF reports whether a part of a file is stored unconverted, so that it changes none of the other lines.
// That is for a file that was committed with CRLF, and that git would now convert.
// A file with a filter is always converted, as the filter may take secrets out.
func (s *Work) keepsCRLF(ctx context.Context, path string, part []byte, committed git.Blob) bool {
	return committed.IsFile() && bytes.Contains(part, []byte("\r\n")) &&
		!s.w.Repo.HasConvertingAttribute(ctx, path) && !s.w.ConvertsBack(ctx, path, committed)
}
