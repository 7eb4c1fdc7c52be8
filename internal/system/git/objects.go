package git

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
)

// BlobsAt looks paths up in a commit, which may be "".
func (r *Repo) BlobsAt(ctx context.Context, commit string, paths []string) (map[string]Blob, error) {
	blobs := map[string]Blob{}
	if commit == "" || r.Outside {
		return blobs, nil
	}
	if len(paths) == 0 {
		return blobs, nil
	}
	args, wanted := []string{"ls-tree", "-r", "-z", commit, "--"}, NewPathSet(paths)
	if len(paths) <= maxPathArguments {
		args = append(args, paths...)
	}
	records, err := r.Git(args...).Fields(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		header, path, _ := strings.Cut(record, "\t")
		asked := len(paths) <= maxPathArguments || wanted.Covers(path)
		if fields := strings.Fields(header); len(fields) == 3 && asked {
			blobs[path] = Blob{fields[0], fields[2]}
		}
	}
	return blobs, nil
}

// Contents returns blobs as stored, by id, from one git process. The content of the zero Blob is nil.
func (r *Repo) Contents(ctx context.Context, blobs ...Blob) (map[string][]byte, error) {
	request := requestFor(blobs)
	contents := map[string][]byte{}
	if request == nil {
		return contents, nil
	}
	out, err := r.Git("cat-file", "--batch").Input(request).Output(ctx)
	for err == nil && len(out) > 0 {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		var id, kind string
		var size int
		if _, err := fmt.Sscan(string(header), &id, &kind, &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cannot read object %s", header)
		}
		contents[id], out = rest[:size:size], rest[size+1:]
	}
	return contents, err
}

// HasAll reports whether the repository holds every one of the blobs.
func (r *Repo) HasAll(ctx context.Context, blobs []Blob) (bool, error) {
	request := requestFor(blobs)
	if request == nil {
		return true, nil
	}
	out, err := r.Git("cat-file", "--batch-check").Input(request).Output(ctx)
	return err == nil && !bytes.Contains(out, []byte(" missing\n")), err
}

// requestFor lists the ids of the blobs that have content, as cat-file reads them.
func requestFor(blobs []Blob) []byte {
	var request []byte
	for _, blob := range blobs {
		if blob.Exists() && blob.Mode != ModeSubmodule {
			request = append(request, blob.ID+"\n"...)
		}
	}
	return request
}

// The modes of index and tree entries.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeSubmodule  = "160000"
	ModeTree       = "040000"
)

// A Blob is a path's entry in an index or tree. The zero Blob means that there is none.
type Blob struct {
	Mode string `json:"mode,omitempty"`
	ID   string `json:"id,omitempty"`
}

// Exists reports whether there is an entry.
func (b Blob) Exists() bool { return b.ID != "" }

// IsFile reports whether the entry is a regular file, executable or not.
func (b Blob) IsFile() bool { return b.Mode == ModeFile || b.Mode == ModeExecutable }

// IsZeroID reports whether id is git's "no object", of any length.
func IsZeroID(id string) bool { return strings.Trim(id, "0") == "" }

func newBlob(mode, id string) Blob {
	if IsZeroID(id) {
		return Blob{}
	}
	return Blob{mode, id}
}

// CopyBlobs stores blobs of this repository in another.
func (r *Repo) CopyBlobs(ctx context.Context, to *Repo, blobs []Blob) error {
	request := requestFor(blobs)
	if request == nil {
		return nil
	}
	pack, err := r.Git("pack-objects", "--quiet", "--stdout", "--window=0").Input(request).Output(ctx)
	if err != nil {
		return err
	}
	return to.Git("unpack-objects", "-q").Input(pack).Run(ctx)
}

// Children returns, by path, the modes of some directories of a commit and of their direct children.
// The result may hold other paths too.
func (r *Repo) Children(ctx context.Context, commit string, dirs []string) (map[string]string, error) {
	modes, args := map[string]string{}, []string{"ls-tree", "-t", "-z", commit, "--"}
	switch {
	case len(dirs) == 0:
		return modes, nil
	case len(dirs) > fewPaths:
		args = slices.Insert(args, 1, "-r")
	default:
		for _, dir := range dirs {
			args = append(args, "./"+dir+"/")
		}
	}
	records, err := r.Git(args...).Fields(ctx)
	for _, record := range records {
		header, path, _ := strings.Cut(record, "\t")
		modes[path], _, _ = strings.Cut(header, " ")
	}
	return modes, err
}
