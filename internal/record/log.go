package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cotenant/cotenant/internal/disk"
)

// A Log is a file of records, one to a line. A damaged line costs only itself.
type Log[T any] struct {
	Path    string
	Damaged func(error)
}

// Append adds records with one write and returns the log's new size.
func (l Log[T]) Append(values ...T) (int64, error) {
	lines, err := marshalAll(values)
	if err != nil {
		return 0, err
	}
	lock, err := hold(l.Path)
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	file, err := os.OpenFile(l.Path, os.O_RDWR|os.O_APPEND, 0)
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
	values, _ := l.read(limit)
	return values
}

func (l Log[T]) read(limit int64) (values []T, complete bool) {
	content, err := disk.Tail(l.Path, limit)
	if err != nil && !disk.Absent(err) {
		l.Damaged(err)
		return nil, false
	}
	damaged, newer := 0, 0
	for line := range bytes.Lines(content) {
		value, err := Unmarshal[T](line)
		switch {
		case err == nil:
			values = append(values, value)
		case errors.Is(err, ErrNewer):
			newer++
		case line[len(line)-1] == '\n' || !bytes.HasPrefix(versionField, line[:min(len(line), len(versionField))]): // else it is being written now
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

// Rewrite replaces the records under the lock, and removes the file if none are left.
// A log that holds a newer release's lines is left for that release.
func (l Log[T]) Rewrite(edit func([]T) []T) error {
	lock, err := hold(l.Path)
	if err != nil {
		return err
	}
	defer lock.Release()
	values, complete := l.read(1 << 40)
	if !complete {
		return nil
	}
	lines, err := marshalAll(edit(values))
	if err != nil {
		return err
	}
	if len(lines) == 0 {
		return disk.Remove(l.Path)
	}
	return disk.Publish(l.Path, lines)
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
	return os.Rename(l.Path, to)
}
