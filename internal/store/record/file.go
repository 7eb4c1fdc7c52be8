package record

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/lockfile"
)

// Name turns any text into a file name.
func Name(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// Load reads a record. A missing or empty file gives the zero value and false.
func Load[T any](path string) (T, bool, error) {
	var none T
	content, err := disk.ReadFile(path)
	if empty := err == nil && len(content) == 0; disk.Absent(err) || empty {
		return none, false, nil
	} else if err != nil {
		return none, false, err
	}
	value, err := Unmarshal[T](content)
	if err != nil {
		return none, false, failure.New(failure.Corrupt, "%s is damaged or of an unknown version: %w", path, err)
	}
	return value, true, nil
}

// Save atomically writes a record that a power cut may cost.
func Save[T any](path string, value T) error {
	line, err := Marshal(value)
	if err != nil {
		return err
	}
	return disk.Publish(path, line)
}

// SaveDurably writes a record that later steps rely on.
func SaveDurably[T any](path string, value T) error {
	line, err := Marshal(value)
	if err != nil {
		return err
	}
	return publishDurably(path, line)
}

func publishDurably(path string, line []byte) error {
	temp := filepath.Join(filepath.Dir(path), disk.TempPrefix+filepath.Base(path))
	if err := errors.Join(disk.MakeDirs(filepath.Dir(path), 0o700), disk.WriteState(temp, line)); err != nil {
		return err
	}
	if err := disk.Sync(temp); err != nil {
		return err
	}
	if err := disk.Rename(temp, path); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(path))
}

// Change edits a record under its lock. A damaged record starts afresh, and the error goes to damaged.
func Change[T any](path string, damaged func(error), edit func(*T) error) error {
	lock, err := hold(path)
	if err != nil {
		return err
	}
	defer lock.Release()
	return change(path, damaged, edit, disk.Publish)
}

// ChangeDurably is Change for a record that later steps rely on.
// Its lock is a file beside it, so that the record itself is never empty unless it is damaged.
func ChangeDurably[T any](path string, damaged func(error), edit func(*T) error) error {
	lock, err := holdFile(lockBeside(path))
	if err != nil {
		return err
	}
	defer lock.Release()
	return change(path, damaged, edit, publishDurably)
}

func change[T any](path string, damaged func(error), edit func(*T) error, publish func(string, []byte) error) error {
	value, _, err := Load[T](path)
	if failure.Is(err, failure.Corrupt) && !errors.Is(err, ErrNewer) {
		damaged(err)
	} else if err != nil {
		return err
	}
	before, _ := Marshal(value)
	if err := edit(&value); err != nil {
		return err
	}
	after, marshalErr := Marshal(value)
	if unchanged := err == nil && bytes.Equal(before, after); marshalErr != nil || unchanged {
		return marshalErr
	}
	return publish(path, after)
}

// locksBeside is set if a record's lock is a separate file. On Windows an open file cannot be replaced or removed.
const locksBeside = runtime.GOOS == "windows"

func lockBeside(path string) string {
	return filepath.Join(filepath.Dir(path), disk.TempPrefix+"lock-"+filepath.Base(path))
}

func lockFile(path string) string {
	if locksBeside {
		return lockBeside(path)
	}
	return path
}

// hold locks a record, and creates a missing record as a private file.
func hold(path string) (*lockfile.Lock, error) {
	if !locksBeside {
		return holdFile(path)
	}
	lock, err := holdFile(lockFile(path))
	if err != nil {
		return nil, err
	}
	if err := disk.EnsureState(path); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// holdFile locks a file itself. Holders are quick, so a long wait means a stopped process.
func holdFile(path string) (*lockfile.Lock, error) {
	if err := disk.EnsureState(path); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	return lockfile.Acquire(ctx, path)
}

// HoldLock holds a file's lock until release is called, so that others can tell that this process lives.
// Unlike a PID, that holds across PID namespaces.
func HoldLock(path string) (release func()) {
	lock, err := holdFile(path)
	if err != nil {
		return func() {}
	}
	return lock.Release
}

// Abandoned reports whether nobody holds the lock that HoldLock takes.
func Abandoned(path string) bool { return !disk.Exists(path) || lockfile.IsFree(path) }

// Discard removes a record, unless a newer release wrote it.
func Discard(path string) error {
	if _, _, err := Load[struct{}](path); errors.Is(err, ErrNewer) {
		return nil
	}
	return disk.Remove(path)
}

// Advance moves a stored counter on by step, or to least if that is further, and returns its new value.
// It overwrites the counter in place, which costs far less than a rename.
func Advance(path string, step, least int64) (int64, error) {
	type counter struct {
		Last int64 `json:"last"`
	}
	lock, err := hold(path)
	if err != nil {
		return least, err
	}
	defer lock.Release()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return least, err
	}
	content, _ := io.ReadAll(file)
	first, _, _ := bytes.Cut(content, []byte("\n"))
	stored, err := Unmarshal[counter](first) // a new or damaged counter starts again from the value least
	next := counter{max(stored.Last+step, least)}
	if errors.Is(err, ErrNewer) {
		return least, file.Close()
	}
	line, _ := Marshal(next) // a number always encodes
	_, err = file.WriteAt(line, 0)
	return next.Last, errors.Join(err, file.Close())
}

// Files lists the files in dir that end in suffix.
func Files(dir, suffix string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, suffix) && !strings.HasPrefix(name, disk.TempPrefix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// RemoveOlder removes a directory's files that have not changed for a time.
// One that cannot be removed is left for the next call.
func RemoveOlder(dir string, age time.Duration) {
	for _, file := range Files(dir, "") {
		if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(file)
		}
	}
}
