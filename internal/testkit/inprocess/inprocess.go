// Package inprocess lets tests act as writers without the binary.
package inprocess

import (
	"errors"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// Open returns a sandbox's repository as a writer sees it. Notes and warnings go to the test's log.
func Open(d *testkit.Dir, writer string) *workspace.Workspace {
	d.T.Helper()
	w, err := workspace.Open(d.T.Context(), console.Request{Dir: d.Path, Writer: writer, Messages: d.T.Output()})
	Must(d.T, err)
	return w
}

// Edit gives a file a new content, and journals that as a writer's edit.
func Edit(d *testkit.Dir, writer, path, content string) {
	d.T.Helper()
	w := Open(d, writer)
	before, err := snapshot.Read(w.Repo.Abs(path))
	after := snapshot.NewFile([]byte(content), git.ModeFile)
	Must(d.T, errors.Join(err, w.Store.Put(before), w.Store.Put(after)))
	event := journal.Event{Kind: journal.Edit, Path: path, Before: before.Version, After: after.Version}
	publish, err := recorder.Change(d.T.Context(), w, event, func() error { d.Write(path, content); return nil })
	Must(d.T, err)
	publish()
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(failure.From(err).Explain())
	}
}
