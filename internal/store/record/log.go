package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/lockfile"
)

// A Log is a file of records, one to a line. A damaged line costs only itself.
type Log[T any] struct {
	Path    string
	Damaged func(error)
}

// A Held log is one whose lock the caller has.
type Held[T any] struct {
	log  Log[T]
	lock *lockfile.Lock
}

// Hold waits for the log's lock, creating the log if need be.
func (l Log[T]) Hold() (Held[T], error) {
	lock, err := hold(l.Path)
	return Held[T]{l, lock}, err
}

// Busy reports whether somebody holds the log's lock.
func (l Log[T]) Busy() bool { return !Abandoned(lockFile(l.Path)) }

// Release gives the lock up.
func (h Held[T]) Release() { h.lock.Release() }

// Size returns the log's length in bytes, or 0 if that cannot be told.
func (h Held[T]) Size() int64 {
	info, err := os.Stat(h.log.Path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Append is Held.Append under the lock.
func (l Log[T]) Append(values ...T) (int64, error) {
	held, err := l.Hold()
	if err != nil {
		return 0, err
	}
	defer held.Release()
	return held.Append(values...)
}

// Append adds records with one write and returns the log's new size.
func (h Held[T]) Append(values ...T) (int64, error) {
	lines, err := marshalAll(values)
	if err != nil {
		return 0, err
	}
	file, err := os.OpenFile(h.log.Path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return 0, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	last := []byte{'\n'}
	if err == nil && size > 0 {
		_, err = file.ReadAt(last, size-1)
	}
	if last[0] != '\n' { // a killed writer's torn line must not swallow ours
		lines = append([]byte{'\n'}, lines...)
	}
	if err == nil {
		_, err = file.Write(lines)
	}
	return size + int64(len(lines)), errors.Join(err, file.Close())
}

func marshalAll[T any](values []T) ([]byte, error) {
	var lines []byte
	for _, value := range values {
		line, err := Marshal(value)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line...)
	}
	return lines, nil
}

// Read returns the records in the last limit bytes, oldest first.
func (l Log[T]) Read(limit int64) []T {
	values, _ := l.decode(disk.Tail(l.Path, limit))
	return values
}

// Last returns the last count records, however large they are, oldest first.
func (l Log[T]) Last(count int) []T {
	values, _ := l.decode(disk.LastLines(l.Path, count))
	return values
}

// decode parses what was read from the log. The result is incomplete if the read failed, or if a newer release wrote
// some of the records.
func (l Log[T]) decode(content []byte, err error) (values []T, complete bool) {
	if err != nil && !disk.Absent(err) {
		l.Damaged(err)
		return nil, false
	}
	damaged, newer := 0, 0
	for line := range bytes.Lines(content) {
		value, err := Unmarshal[T](line)
		// An unfinished last line that starts like a record is being written now, and is not damaged.
		start := line[:min(len(line), len(versionField))]
		beingWritten := line[len(line)-1] != '\n' && bytes.HasPrefix(versionField, start)
		switch {
		case err == nil:
			values = append(values, value)
		case errors.Is(err, ErrNewer):
			newer++
		case !beingWritten:
			damaged++
		}
	}
	if damaged > 0 {
		l.Damaged(fmt.Errorf("skipped %d damaged journal line(s) in %s", damaged, l.Path))
	}
	if newer > 0 {
		l.Damaged(fmt.Errorf("skipped %d journal line(s) in %s: %w", newer, l.Path, ErrNewer))
	}
	return values, newer == 0
}

// Rewrite is Held.Rewrite under the lock.
func (l Log[T]) Rewrite(edit func([]T) []T) error {
	held, err := l.Hold()
	if err != nil {
		return err
	}
	defer held.Release()
	return held.Rewrite(edit)
}

// Rewrite replaces the records, and removes the file if none are left. A log that holds a newer release's lines is
// left for that release. The lock stays with the file that was replaced, so this must be the holder's last step.
func (h Held[T]) Rewrite(edit func([]T) []T) error {
	values, complete := h.log.decode(os.ReadFile(h.log.Path))
	if !complete {
		return nil
	}
	lines, err := marshalAll(edit(values))
	if err != nil {
		return err
	}
	if len(lines) == 0 {
		return disk.Remove(h.log.Path)
	}
	return disk.Publish(h.log.Path, lines)
}

// Rotate moves the log to another name once it has outgrown limit.
func (l Log[T]) Rotate(to string, limit int64) error {
	lock, err := hold(l.Path)
	if err != nil {
		return err
	}
	defer lock.Release()
	if info, err := os.Stat(l.Path); err != nil || info.Size() <= limit {
		return err
	}
	return disk.Rename(l.Path, to)
}
