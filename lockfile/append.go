package lockfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
)

// Append adds one entry to the file at path under its lock. See File.Append.
func Append(ctx context.Context, path string, entry []byte) error {
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, _, err = file.Append(entry)
	return err
}

// Append durably adds entry as whole lines, ended the way the file's last line
// is. A torn last line is kept and ended first. After a failure the file is as
// it was. The result is where the entry starts and the bytes it was written as.
// The cost does not depend on the size of the file.
func (f *File) Append(entry []byte) (offset int64, written []byte, err error) {
	info, err := statRegular(f.path)
	if err != nil {
		return 0, nil, err
	}
	if info == nil {
		// Creating by rename means that a failure leaves no empty file.
		written = endLines(entry, "\n")
		f.wasRead, f.existed, f.content = true, false, nil
		if err := f.Replace(written); !errors.Is(err, ErrChanged) {
			return 0, written, err
		}
		return f.Append(entry)
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	size := info.Size()
	lineEnd, repair, err := inspectTail(file, size)
	if err != nil {
		return 0, nil, err
	}
	written = endLines(entry, lineEnd)
	if err := appendSynced(file, size, append([]byte(repair), written...)); err != nil {
		return 0, nil, fmt.Errorf("append to %q: %w", f.path, err)
	}
	return size + int64(len(repair)), written, nil
}

func appendSynced(file *os.File, size int64, record []byte) error {
	var n int
	err := step("append.write", func() (err error) { n, err = file.Write(record); return err })
	if err == nil {
		err = step("append.sync", file.Sync)
	}
	if err == nil {
		return nil
	}
	// Any other size means that a program without the lock appended too, and its bytes must stay.
	if info, statErr := file.Stat(); statErr == nil && n > 0 && info.Size() == size+int64(n) {
		return errors.Join(err, os.Truncate(file.Name(), size))
	}
	return err
}

// inspectTail returns the file's line ending, and what must be written to end a torn last line.
func inspectTail(file *os.File, size int64) (lineEnd, repair string, err error) {
	tail := make([]byte, min(size, 4096))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return "", "", err
	}
	lineEnd = "\n"
	last := bytes.LastIndexByte(tail, '\n')
	if last > 0 && tail[last-1] == '\r' {
		lineEnd = "\r\n"
	}
	switch {
	case last == len(tail)-1 || string(tail) == "\xef\xbb\xbf":
		return lineEnd, "", nil
	case tail[len(tail)-1] == '\r':
		return lineEnd, "\n", nil
	}
	return lineEnd, lineEnd, nil
}

func endLines(entry []byte, lineEnd string) []byte {
	ended := bytes.Clone(entry)
	if !bytes.HasSuffix(ended, []byte("\n")) {
		ended = append(ended, '\n')
	}
	if lineEnd == "\r\n" {
		ended = bytes.ReplaceAll(bytes.ReplaceAll(ended, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	return ended
}
