package rules

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// CheckAmend refuses to amend a commit that another active writer made.
func CheckAmend(ctx context.Context, w *workspace.Workspace) error {
	tips, err := w.Repo.Log(ctx, "-1", "--ignore-missing", "HEAD", "--")
	if err != nil || len(tips) == 0 {
		return err
	}
	author := w.Journal.WriterOf(tips[0])
	if author == w.Writer || !w.IsActive(author) && (author != writer.Person || time.Since(tips[0].Committed) > w.Config.Live.Idle.Duration) {
		return nil
	}
	if w.Journal.LandingOf(tips[0].ID).Writer == w.Writer { // the caller's cherry-pick, with the original's trailer
		return nil
	}
	return failure.New(failure.Refused, "the last commit (%s %s) is by %s; nothing was amended", text.Short(tips[0].ID), tips[0].Subject, writer.StillActive(author)).
		Fix("make a new commit instead: cotenant commit -m MESSAGE FILE...")
}
