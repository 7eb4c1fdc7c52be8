package snapshot

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// ErrUnavailable is wrapped by every failure to get a snapshot back.
var ErrUnavailable = errors.New("missing or damaged")

// A Store is a directory of loose git objects.
type Store struct {
	dir  string
	repo *git.Repo // or nil
	read memory
}

// At returns the store in a state directory. Nothing is created until it is needed.
func At(stateDir string) *Store { return &Store{dir: filepath.Join(stateDir, "objects")} }

// Borrowing returns the same store, whose Get also finds the repository's blobs. Committed contents then need no copy.
func (s *Store) Borrowing(repo *git.Repo) *Store { return &Store{dir: s.dir, repo: repo} }

// Path returns the file that holds an object.
func (s *Store) Path(id string) string {
	if s.IsPlain(Version{ID: id}) {
		return s.plainPath(id)
	}
	return s.loosePath(id)
}

func (s *Store) loosePath(id string) string {
	if _, err := hex.DecodeString(id); err != nil || len(id) < 3 {
		return filepath.Join(s.dir, "none")
	}
	return filepath.Join(s.dir, id[:2], id[2:])
}

// Has reports whether a version's content is in the store.
func (s *Store) Has(version Version) bool {
	return disk.Exists(s.loosePath(version.ID)) || s.IsPlain(version)
}

// Renew reports whether a version's content is in the store, and keeps a prune that has already begun from taking it.
func (s *Store) Renew(version Version) bool {
	return disk.Touch(s.loosePath(version.ID), time.Now()) == nil
}

// Put stores a file's content, unless there is none to store.
func (s *Store) Put(file File) error {
	if !file.Exists() || file.Oversized() || s.Renew(file.Version) {
		return nil
	}
	return s.write(file.ID, bytes.NewReader(file.Content), int64(len(file.Content)), file.Private)
}

// Keep is Put for content that is about to be destroyed: it checks what it finds. Sync must follow.
func (s *Store) Keep(file File) error {
	// An object that was never synced may be an empty shell after a power cut.
	if s.Has(file.Version) && s.CopyTo(io.Discard, file.Version) != nil {
		if err := disk.Remove(s.loosePath(file.ID)); err != nil {
			return err
		}
	}
	return s.Put(file)
}

// KeepLarge is Keep for a file of any size, read from path.
func (s *Store) KeepLarge(path string, private bool) (Version, error) {
	file, err := os.Open(path)
	if err != nil {
		return Version{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Version{}, err
	}
	sum := blobHash(info.Size())
	temp, err := compress(s.dir, io.TeeReader(file, sum), info.Size(), private)
	if err != nil {
		return Version{}, err
	}
	id := hex.EncodeToString(sum.Sum(nil))
	err = errors.Join(disk.MakeStateDir(filepath.Dir(s.loosePath(id))), s.name(temp, id, info.Size()))
	return Version{id, ModeOf(info)}, err
}

// Sync makes stored versions durable.
func (s *Store) Sync(versions []Version) error {
	var files []string
	for _, version := range versions {
		files = append(files, s.Path(version.ID))
	}
	return errors.Join(disk.SyncAll(files), disk.SyncDir(s.dir))
}

func (s *Store) write(id string, content io.Reader, size int64, private bool) error {
	temp, err := compress(filepath.Dir(s.loosePath(id)), content, size, private)
	if err != nil {
		return err
	}
	return s.name(temp, id, size)
}

// name makes a temporary file the object of an id.
func (s *Store) name(temp, id string, size int64) error {
	s.noteGrowth(id, size)
	err := disk.Rename(temp, s.loosePath(id))
	if err != nil {
		_ = os.Remove(temp) // else a prune does
	}
	return err
}

// A compressor is kept for the next object, as making one costs more than storing a small file.
type compressor struct {
	buffer *bufio.Writer
	zlib   *zlib.Writer
}

var compressors = sync.Pool{New: func() any {
	// go-git's writer compresses hard and hashes slowly, and this runs under a file's lock.
	fast, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return &compressor{bufio.NewWriterSize(nil, 32<<10), fast}
}}

// compress writes an object to a temporary file in dir, and returns its name.
func compress(dir string, content io.Reader, size int64, private bool) (string, error) {
	temp, err := disk.CreateTemp(dir, private)
	if err != nil {
		return "", err
	}
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	c.buffer.Reset(temp)
	c.zlib.Reset(c.buffer)
	if _, err = c.zlib.Write(blobHeader(size)); err == nil {
		_, err = io.CopyN(c.zlib, content, size)
	}
	if err := errors.Join(err, c.zlib.Close(), c.buffer.Flush(), temp.Close()); err != nil {
		_ = os.Remove(temp.Name())
		return "", fmt.Errorf("store a snapshot: %w", err)
	}
	return temp.Name(), nil
}

// CopyTo writes a version's content to w, and fails if it is not what the id says.
func (s *Store) CopyTo(w io.Writer, version Version) error {
	unavailable := fmt.Errorf("snapshot %.10s is %w", version.ID, ErrUnavailable)
	name := s.Path(version.ID)
	if name == s.plainPath(version.ID) {
		return copyPlain(w, name)
	}
	file, err := os.Open(name)
	if err != nil {
		return unavailable
	}
	defer file.Close()
	object, err := objfile.NewReader(file)
	if err != nil {
		return unavailable
	}
	defer object.Close()
	_, size, err := object.Header()
	if err != nil {
		return unavailable
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(int(min(max(size, 0), MaxSize)) + bytes.MinRead)
	}
	var onDisk *fs.PathError
	if _, err := io.Copy(w, object); errors.As(err, &onDisk) {
		return err
	} else if err != nil || object.Hash().String() != version.ID {
		return unavailable
	}
	return nil
}

// Get returns a version with its content. "No file" needs no object.
func (s *Store) Get(version Version) (File, error) {
	if !version.Exists() {
		return File{}, nil
	}
	if content, known := s.read.recall(version.ID); known && s.Has(version) { // or else it was purged
		return File{Version: version, Content: content}, nil
	}
	if info, err := os.Stat(s.plainPath(version.ID)); err == nil && info.Size() > MaxSize {
		return File{Version: version}, fmt.Errorf("the copy %.10s is too large to read whole", version.ID)
	}
	var content bytes.Buffer
	err := s.CopyTo(&content, version)
	if err == nil {
		s.read.remember(version.ID, content.Bytes())
	} else if s.repo != nil {
		if committed, found := s.repo.Blob(context.Background(), version.ID); found {
			return File{Version: version, Content: committed}, nil
		}
	}
	return File{Version: version, Content: content.Bytes()}, err
}

// An Object is one file in the store.
type Object struct {
	ID   string // "" for a stranded temporary file
	Path string
	Size int64
	Used time.Time
}

// Objects lists the store.
func (s *Store) Objects() ([]Object, error) {
	var objects []Object
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if disk.Absent(err) {
			return nil
		} else if err != nil || entry.IsDir() || path == s.growthFile() {
			return err
		}
		if info, err := entry.Info(); err == nil {
			object := Object{Path: path, Size: info.Size(), Used: info.ModTime()}
			if path == s.plainPath(entry.Name()) { // its mtime may be the original's
				object.ID, object.Used = entry.Name(), disk.LastChange(path)
			} else if !strings.HasPrefix(entry.Name(), disk.TempPrefix) {
				object.ID = filepath.Base(filepath.Dir(path)) + entry.Name()
			}
			objects = append(objects, object)
		}
		return nil
	})
	return objects, err
}
