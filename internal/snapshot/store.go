package snapshot

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/cotenant/cotenant/internal/disk"
)

// ErrUnavailable is wrapped by every failure to get a snapshot back.
var ErrUnavailable = errors.New("missing or damaged")

// A Store is a directory of loose git objects.
type Store struct{ dir string }

// At returns the store in a state directory. Nothing is created until it is needed.
func At(stateDir string) *Store { return &Store{filepath.Join(stateDir, "objects")} }

// Path returns the file that holds an object.
func (s *Store) Path(id string) string {
	if _, err := hex.DecodeString(id); err != nil || len(id) < 3 {
		return filepath.Join(s.dir, "none")
	}
	return filepath.Join(s.dir, id[:2], id[2:])
}

// Has reports whether a version's content is in the store.
func (s *Store) Has(version Version) bool { return disk.Exists(s.Path(version.ID)) }

// Renew reports whether a version's content is in the store, and keeps a prune that has already begun from taking it.
func (s *Store) Renew(version Version) bool {
	now := time.Now()
	return os.Chtimes(s.Path(version.ID), now, now) == nil
}

// Put stores a file's content, unless there is none to store.
func (s *Store) Put(file File) error {
	if !file.Exists() || file.Oversized() {
		return nil
	}
	if s.Renew(file.Version) {
		return nil
	}
	_, err := s.write(bytes.NewReader(file.Content), int64(len(file.Content)))
	return err
}

// Keep is Put for content that is about to be destroyed: it is checked and durable on return.
func (s *Store) Keep(file File) error {
	if !file.Exists() {
		return nil
	}
	// An object that was never synced may be an empty shell after a power cut.
	if s.Has(file.Version) && s.CopyTo(io.Discard, file.Version) != nil {
		if err := disk.Remove(s.Path(file.ID)); err != nil {
			return err
		}
	}
	if err := s.Put(file); err != nil {
		return err
	}
	return s.sync(file.ID)
}

// KeepLarge is Keep for a file of any size, read from path.
func (s *Store) KeepLarge(path string) (Version, error) {
	file, err := os.Open(path)
	if err != nil {
		return Version{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Version{}, err
	}
	id, err := s.write(file, info.Size())
	if err != nil {
		return Version{}, err
	}
	return Version{id, ModeOf(info)}, s.sync(id)
}

func (s *Store) sync(id string) error {
	return errors.Join(disk.Sync(s.Path(id)), disk.SyncDir(filepath.Dir(s.Path(id))), disk.SyncDir(s.dir))
}

func (s *Store) write(content io.Reader, size int64) (string, error) {
	temp, err := disk.CreateTemp(s.dir)
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name())
	// go-git's writer compresses hard and hashes slowly, and this runs under a file's lock.
	buffered, sum := bufio.NewWriterSize(temp, 32<<10), blobHash(size)
	object, _ := zlib.NewWriterLevel(buffered, zlib.BestSpeed) // the level is valid
	if _, err = object.Write(blobHeader(size)); err == nil {
		_, err = io.CopyN(io.MultiWriter(object, sum), content, size)
	}
	if err := errors.Join(err, object.Close(), buffered.Flush(), temp.Close()); err != nil {
		return "", fmt.Errorf("store a snapshot: %w", err)
	}
	id := hex.EncodeToString(sum.Sum(nil))
	if err := os.MkdirAll(filepath.Dir(s.Path(id)), 0o700); err != nil {
		return "", err
	}
	s.noteGrowth(size)
	return id, disk.Rename(temp.Name(), s.Path(id))
}

// CopyTo writes a version's content to w, and fails if it is not what the id says.
func (s *Store) CopyTo(w io.Writer, version Version) error {
	unavailable := fmt.Errorf("snapshot %.10s is %w", version.ID, ErrUnavailable)
	file, err := os.Open(s.Path(version.ID))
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
	var content bytes.Buffer
	err := s.CopyTo(&content, version)
	return File{version, content.Bytes()}, err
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
		if disk.Absent(err) || err == nil && (entry.IsDir() || path == s.growthFile()) {
			return nil
		} else if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			object := Object{Path: path, Size: info.Size(), Used: info.ModTime()}
			if !strings.HasPrefix(entry.Name(), disk.TempPrefix) {
				object.ID = filepath.Base(filepath.Dir(path)) + entry.Name()
			}
			objects = append(objects, object)
		}
		return nil
	})
	return objects, err
}
