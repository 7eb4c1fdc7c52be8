package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging"
)

// reviews keeps the latest few patches, so that reading through one does not make it again. It makes one at a time,
// which bounds the server's memory.
type reviews struct {
	caller provenance.Caller

	mutex sync.Mutex
	kept  []*review // the one that was used last is first
}

// A review is the patch of one writer's work or of a batch of files, as of some version.
type review struct {
	*staging.Review
	subject, version string
	notes            []string           // what cotenant diff says beside the patch
	owners           map[string]*owners // by path, once they have been asked for
}

// use calls read with a review, and first makes that with build unless this version of it is kept.
func (r *reviews) use(
	subject, version string, build func(provenance.Caller) (*staging.Review, error), read func(*review) error,
) error {
	const mostKept = 8
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var found *review
	if at := slices.IndexFunc(r.kept, func(one *review) bool { return one.subject == subject }); at >= 0 {
		found = r.kept[at]
		r.kept = slices.Delete(r.kept, at, at+1)
	}
	if found == nil || found.version != version {
		if found != nil {
			found.Close()
		}
		var messages strings.Builder
		caller := r.caller
		caller.Messages = &messages
		made, err := build(caller)
		if err != nil {
			return err
		}
		found = &review{Review: made, subject: subject, version: version, notes: []string{}, owners: map[string]*owners{}}
		for line := range strings.Lines(messages.String()) {
			found.notes = append(found.notes, strings.TrimPrefix(strings.TrimSpace(line), "cotenant: "))
		}
	}
	if r.kept = slices.Insert(r.kept, 0, found); len(r.kept) > mostKept {
		r.kept[mostKept].Close()
		r.kept = r.kept[:mostKept]
	}
	return read(found)
}

func (r *reviews) close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, one := range r.kept {
		one.Close()
	}
	r.kept = nil
}

var errNotLookedAt = errors.New("the tree has not been looked at yet")

func (s *Server) currentView() (*view, error) {
	if latest, _ := s.watcher.read(); latest.view != nil {
		return latest.view, nil
	}
	return nil, errNotLookedAt
}

// useWork reads the work of a writer whom the view lists.
func (s *Server) useWork(ctx context.Context, name string, likely bool, read func(*review) error) error {
	v, err := s.currentView()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(v.Writers, func(one session) bool { return one.Name == name })
	if at < 0 {
		return fmt.Errorf("no writer called %q has work here", name)
	}
	return s.reviews.use(fmt.Sprint("work\x00", name, likely), v.Writers[at].Version,
		func(caller provenance.Caller) (*staging.Review, error) {
			return staging.ReviewWork(ctx, caller, name, likely)
		}, read)
}

// useFile reads the patch that holds a file's change.
func (s *Server) useFile(ctx context.Context, f *file, read func(*review) error) error {
	useBatch := func(b *batch) error {
		return s.reviews.use("files\x00"+strings.Join(b.paths, "\x00"), digest(b.versions),
			func(caller provenance.Caller) (*staging.Review, error) {
				return staging.ReviewFiles(ctx, caller, b.paths)
			}, read)
	}
	if useBatch(f.batch) == nil {
		return nil
	}
	// Another file of the batch may be unreadable, or may have gone while git read it.
	alone, copied := &batch{}, *f
	alone.add(&copied)
	return useBatch(alone)
}
