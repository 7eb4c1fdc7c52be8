// Package replica keeps copies of files and directories in step with their originals.
//
// A manifest holds the stat data of both sides, so an unchanged file costs two stat calls. Nothing is synced: a copy
// that a kill or a full disk cut short does not match the manifest, and is made again.
package replica

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Root is a file, a link or a directory to be copied. The directory above To must exist.
type Root struct {
	Name     string // identifies it in the manifest, and starts the path of everything in it
	From, To string
	// Dated, if set, is the mtime that its files' copies get in place of their originals'.
	Dated time.Time
	// Whole says that a file in it is no use until it has stopped growing, as in a package.
	Whole bool
	// Finished, if set, is when it was last complete. Outcome.Later lists its files that were written since.
	Finished time.Time
}

// A Choice says what happens to an entry below a root.
type Choice uint8

// The choices.
const (
	Copy  Choice = iota
	Leave        // it is not copied, and whatever the copy has by that name stays
	Omit         // it is not copied, and the copy has nothing by that name
	Link         // the copy has a link to the original
)

// A Copier says how copies differ from their originals. Its functions are called from several goroutines.
type Copier struct {
	Choose func(path string, isDir bool) Choice
	// Text returns what the copy of a small text file holds.
	Text func(path string, content []byte) []byte
	// Target returns where the copy of the link at from leads.
	Target func(root Root, from, target string) string
	// Patience is how long to wait for originals that keep changing. Waiting is called if that takes a while.
	Patience time.Duration
	Waiting  func(path string)

	// Copied counts the bytes written so far.
	Copied atomic.Int64
}

// An Outcome is what Sync did.
type Outcome struct {
	Size    int64           // of all the copies
	Renewed map[string]bool // the roots in which anything was copied or removed
	LeftOut []LeftOut
	Later   []string // see Root.Finished
}

// LeftOut is an original that cannot be read, or a link that cannot be made.
type LeftOut struct {
	Path  string
	Cause error
}

// A ChangingError reports an original that never held still for long enough to be copied.
type ChangingError struct{ Path string }

func (e *ChangingError) Error() string { return fmt.Sprintf("%q keeps changing", e.Path) }

// Sync makes each root's copy equal to its original, whichever of them has changed. A root is gone over until a whole
// pass finds its original unchanged, so a copy never mixes the files from before and after an install.
func (c *Copier) Sync(ctx context.Context, manifest *Manifest, roots []Root) (Outcome, error) {
	outcome := Outcome{Renewed: map[string]bool{}}
	walks := make([]*walk, len(roots))
	for i, root := range roots {
		walks[i] = &walk{Copier: c, root: root, top: manifest.node(root.Name), manifest: manifest}
	}
	var began time.Time
	for pending := slices.Clone(walks); ; {
		if err := pass(ctx, pending); err != nil {
			return outcome, err
		}
		if pending = slices.DeleteFunc(pending, func(w *walk) bool { return w.changed == "" }); len(pending) == 0 {
			break
		}
		for _, w := range pending {
			outcome.Renewed[w.root.Name] = true
		}
		if began.IsZero() {
			began = time.Now()
		} else if err := c.pause(ctx, pending[0].changed, time.Since(began)); err != nil {
			return outcome, err
		}
	}
	for _, w := range walks {
		outcome.Size += w.size.Load()
		outcome.LeftOut = append(outcome.LeftOut, w.leftOut...)
		outcome.Later = append(outcome.Later, w.later...)
	}
	return outcome, nil
}

func (c *Copier) pause(ctx context.Context, changing string, waited time.Duration) error {
	if waited > c.Patience {
		return &ChangingError{changing}
	}
	if waited > time.Second && c.Waiting != nil {
		c.Waiting(changing)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(25 * time.Millisecond):
		return nil
	}
}

// A walk goes over one root.
type walk struct {
	*Copier
	root     Root
	top      *node
	manifest *Manifest

	// The rest is of the current pass.
	workers *errgroup.Group
	size    atomic.Int64
	mutex   sync.Mutex
	changed string // a path whose original had changed, or ""
	leftOut []LeftOut
	later   []string
}

func pass(ctx context.Context, walks []*walk) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(2*runtime.NumCPU(), 16))
	for _, w := range walks {
		w.workers, w.changed, w.leftOut, w.later = workers, "", nil, nil
		w.size.Store(0)
		workers.Go(func() error { return w.syncRoot(ctx) })
	}
	return workers.Wait()
}

// noteChange asks for another pass.
func (w *walk) noteChange(path string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.changed = path
}

func (w *walk) noteLeftOut(path string, cause error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.leftOut = append(w.leftOut, LeftOut{path, cause})
}

func (w *walk) noteIfLater(path string, written time.Time) {
	if !w.root.Finished.IsZero() && written.After(w.root.Finished) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.later = append(w.later, path)
	}
}

// record stores what an entry now is.
func (w *walk) record(n *node, kind kind, from, to stamp) {
	if n.kind != kind || n.from != from || n.to != to {
		n.kind, n.from, n.to = kind, from, to
		w.manifest.dirty.Store(true)
	}
	if kind != directory {
		n.children = nil
	}
}
