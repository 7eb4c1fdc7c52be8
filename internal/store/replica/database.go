package replica

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// An SQLite database is its file together with a write-ahead log or a rollback journal. They are copied as one.
// The copy looks like the original after a power cut, which SQLite mends when it opens it.

const databaseHeader = "SQLite format 3\x00"

// Companions are the endings of the files that SQLite keeps beside a database.
var Companions = []string{"-wal", "-journal", "-shm"}

// copiedCompanions leaves out the index of the log, which SQLite makes again.
var copiedCompanions = Companions[:2]

// databaseOf returns the name of the database that a file would be a companion of, or "".
func databaseOf(name string) string {
	for _, suffix := range Companions {
		if main, found := strings.CutSuffix(name, suffix); found {
			return main
		}
	}
	return ""
}

func (o *original) isDatabase() bool { return bytes.HasPrefix(o.start, []byte(databaseHeader)) }

// firstBytes returns the start of a regular file, or "".
func firstBytes(p place, length int) string {
	if info, err := p.lstat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := p.dir.Open(p.name)
	if err != nil {
		return ""
	}
	defer opened.Close()
	start := make([]byte, length)
	n, _ := io.ReadFull(opened, start)
	return string(start[:n])
}

func isCompanion(p place) bool {
	main := databaseOf(p.name)
	return main != "" && firstBytes(place{p.dir, main}, len(databaseHeader)) == databaseHeader
}

// IsCompanion reports whether a file is part of a database beside it. It is copied with that, and never as a Root.
func IsCompanion(name string) bool {
	if databaseOf(filepath.Base(name)) == "" {
		return false
	}
	dir, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return false
	}
	defer dir.Close()
	return isCompanion(place{dir, filepath.Base(name)})
}

// IsDatabase reports whether a root was last copied as a database, with its Companions.
func (m *Manifest) IsDatabase(root string) bool { return m.Has(root) && m.roots[root].kind == database }

// databaseStamp covers a database and its companions. It is zero if stampOf is for any of them.
func databaseStamp(p place, stampOf func(fs.FileInfo) stamp) (all stamp) {
	for _, suffix := range append([]string{""}, copiedCompanions...) {
		var one stamp
		if info, err := p.beside(suffix).lstat(); err == nil {
			if one = stampOf(info); one == 0 {
				return 0
			}
		}
		all = all.with(uint64(one))
	}
	return all
}

func removeCompanions(p place) (err error) {
	for _, suffix := range Companions {
		err = errors.Join(err, p.beside(suffix).remove())
	}
	return err
}

// copyDatabase copies the main file first and its companions after it. That is consistent in two cases.
//
//   - The log was not started afresh meanwhile, which would change its header. Every page that reached the main file
//     while it was being read is then still in the log.
//   - The main file did not change meanwhile. If it holds half a transaction, the journal undoes that.
func (w *walk) copyDatabase(ctx context.Context, e entry) error {
	const logHeader = 32
	w.record(e.node, database, 0, 0)
	w.noteChange(e.path)
	// A lock could make a writer fail that never expected a reader, so it is the last resort.
	if e.live == nil {
		e.live = &live{since: time.Now()}
	} else if time.Since(e.live.since) > lockAfter {
		defer lockAsReader(e.from)()
	}
	before, log := databaseStamp(e.from, settledStamp), firstBytes(e.from.beside("-wal"), logHeader)
	if err := errors.Join(e.to.remove(), removeCompanions(e.to)); err != nil {
		return err
	}
	main, err := open(e.from)
	if err != nil {
		return w.unreadable(e, err)
	}
	defer main.close()
	if _, err := w.write(ctx, main, e.path, e.to); err != nil {
		return err
	}
	for _, suffix := range copiedCompanions {
		if err := w.copyCompanion(ctx, e, suffix); err != nil {
			return err
		}
	}
	if firstBytes(e.from.beside("-wal"), logHeader) != log {
		return nil
	}
	if len(log) == logHeader || main.unchanged() || main.startsWithCopy(e.to) {
		w.record(e.node, database, before, databaseStamp(e.to, stampOf))
		e.live.taken = true
	}
	return nil
}

// lockAfter is how long a busy database is tried without a lock.
const lockAfter = 500 * time.Millisecond

// lockAsReader tries for a moment to take the locks that SQLite's own readers do, which keep the main file as it is.
// The copy is checked all the same, so it is no error if they cannot be had.
func lockAsReader(p place) (unlock func()) {
	const sharedStart, sharedLength, firstReadMark = 0x40000002, 510, 123 // from SQLite's file formats
	var opened []*os.File
	lock := func(p place, start, length int64) {
		if file, err := p.dir.Open(p.name); err == nil {
			opened = append(opened, file)
			for tries := 0; tries < 200 && !disk.TryReadLock(file, start, length); tries++ {
				time.Sleep(time.Millisecond)
			}
		}
	}
	lock(p, sharedStart, sharedLength)
	lock(p.beside("-shm"), firstReadMark, 1)
	return func() {
		for _, file := range opened {
			_ = file.Close() // it was only read
		}
	}
}

func (w *walk) copyCompanion(ctx context.Context, e entry, suffix string) error {
	source, err := open(e.from.beside(suffix))
	if disk.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.close()
	_, err = w.write(ctx, source, e.path+suffix, e.to.beside(suffix))
	return err
}
