package replica

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
)

const (
	// LargestText is the size up to which a file is read and given to Copier.Text.
	LargestText = 4 << 20
	// growthTime is how long a file must do nothing but grow before it is taken for a log, which never stops.
	growthTime = 500 * time.Millisecond
)

// live is what this process has seen of an original that is being written.
type live struct {
	size  int64
	since time.Time // when it began to grow, or a database was first tried
	taken bool      // its copy is a whole earlier state, so later passes leave it alone
}

func (w *walk) syncFile(ctx context.Context, e entry, info fs.FileInfo) error {
	const block = 4096
	w.size.Add((info.Size() + block - 1) / block * block)
	w.noteIfLater(e.path, info.ModTime())
	if e.live != nil && e.live.taken || w.inStep(e, info) {
		return nil
	}
	if err := failpoint.Reach("replica.copy"); err != nil {
		return err
	}
	source, err := open(e.from)
	if err != nil {
		return w.unreadable(e, err)
	}
	defer source.close()
	if source.isDatabase() {
		return w.copyDatabase(ctx, e)
	}
	if e.kind == database {
		if err := w.drop(e); err != nil {
			return err
		}
	}
	// Until its copy is known to be whole, the entry matches nothing.
	w.record(e.node, file, 0, 0)
	isLog := !w.root.Whole && e.onlyGrows(source.info.Size())
	if source.stamp == 0 && !isLog {
		w.noteChange(e.path)
		return nil
	}
	if err := e.clear(); err != nil {
		return err
	}
	copied, err := w.write(ctx, source, e.path, e.to)
	switch {
	case err != nil:
		return err
	case w.root.Whole || source.unchanged(): // the next pass compares the original in any case
		w.record(e.node, file, source.stamp, stampOf(copied))
		e.checkedBy = w
	case isLog && source.startsWithCopy(e.to):
		e.live.taken = true
	}
	if e.node.from != 0 {
		e.live = nil
	}
	w.noteChange(e.path)
	return nil
}

func (w *walk) inStep(e entry, info fs.FileInfo) bool {
	switch {
	case e.node.from == 0:
		return false
	case e.kind == database:
		return e.node.from == databaseStamp(e.from, stampOf) && e.node.to == databaseStamp(e.to, stampOf)
	case e.kind != file || e.node.from != stampOf(info):
		return false
	case e.checkedBy == w:
		return true
	}
	if copied, err := e.to.lstat(); err == nil && e.node.to == stampOf(copied) {
		e.checkedBy = w
	}
	return e.checkedBy == w
}

// onlyGrows notes a file's size, and reports whether that has risen at every look for a while.
func (n *node) onlyGrows(size int64) bool {
	if n.live == nil || size <= n.live.size {
		n.live = &live{since: time.Now()}
	}
	n.live.size = size
	return time.Since(n.live.since) > growthTime
}

// An original is a file that is open to be copied.
type original struct {
	file  *os.File
	info  fs.FileInfo
	stamp stamp  // settled, from before it was read
	start []byte // all of a small file, and else its first bytes
	spare *[]byte
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// open never waits, as it would if a FIFO had just taken the file's place.
func open(from place) (*original, error) {
	opened, err := from.dir.OpenFile(from.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	o := &original{file: opened, spare: buffers.Get().(*[]byte)}
	if err := o.readStart(); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (o *original) readStart() (err error) {
	if o.info, err = o.file.Stat(); err != nil {
		return err
	}
	if !o.info.Mode().IsRegular() {
		return fs.ErrNotExist // the next pass sees what it has become
	}
	o.stamp = settledStamp(o.info)
	length := len(databaseHeader)
	if o.isSmall() {
		length = int(o.info.Size())
	}
	if cap(*o.spare) < length {
		*o.spare = make([]byte, max(length, 64<<10))
	}
	n, err := o.file.ReadAt((*o.spare)[:length], 0)
	if o.start = (*o.spare)[:n]; errors.Is(err, io.EOF) { // it has shrunk
		o.stamp, err = 0, nil
	}
	return err
}

func (o *original) close() {
	_ = o.file.Close() // it was only read
	buffers.Put(o.spare)
}

func (o *original) isSmall() bool { return o.info.Size() <= LargestText }

// unchanged reports whether nobody has written the file since it was opened.
func (o *original) unchanged() bool {
	now, err := o.file.Stat()
	return err == nil && stampOf(now) == o.stamp
}

// startsWithCopy reads the file again, and reports whether it still holds all that was copied of it.
func (o *original) startsWithCopy(to place) bool {
	var copied io.Reader = bytes.NewReader(o.start)
	if !o.isSmall() {
		opened, err := to.dir.Open(to.name)
		if err != nil {
			return false
		}
		defer opened.Close()
		copied = opened
	}
	was, now := make([]byte, 256<<10), make([]byte, 256<<10)
	for offset := int64(0); ; offset += int64(len(was)) {
		n, err := io.ReadFull(copied, was)
		if m, _ := o.file.ReadAt(now[:n], offset); !bytes.Equal(was[:n], now[:m]) {
			return false
		}
		if err != nil {
			return offset+int64(n) == o.info.Size()
		}
	}
}

// write makes a new file from an original, with the same mode. It never writes into an old one, which might be a hard
// link to somebody else's.
func (w *walk) write(ctx context.Context, source *original, path string, to place) (fs.FileInfo, error) {
	mode := source.info.Mode().Perm()
	target, err := to.dir.OpenFile(to.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
	if err != nil {
		return nil, err
	}
	if err := w.fill(ctx, source, path, target); err != nil {
		return nil, errors.Join(err, target.Close())
	}
	w.Copied.Add(source.info.Size())
	modified := w.root.Dated
	if modified.IsZero() {
		modified = source.info.ModTime()
	}
	copied, err := disk.CloseDated(target, modified)
	if err == nil && copied.Mode().Perm() != mode { // the umask took some away
		if err = to.dir.Chmod(to.name, mode); err == nil {
			copied, err = to.lstat()
		}
	}
	return copied, err
}

func (w *walk) fill(ctx context.Context, source *original, path string, target *os.File) (err error) {
	content := source.start
	if source.isSmall() && bytes.IndexByte(content, 0) < 0 {
		content = w.Text(path, content)
	}
	switch {
	case source.info.Size() >= disk.LeastCloned && bytes.Equal(content, source.start) &&
		source.stamp != 0 && disk.Clone(source.file, target) == nil:
	case source.isSmall():
		_, err = target.Write(content)
	default:
		err = disk.CopyBytes(ctx, source.file, target, source.info.Size())
	}
	return err
}
