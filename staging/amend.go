package staging

import (
	"context"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
)

func (c *committer) checkAmend(ctx context.Context) error {
	if c.head == "" {
		return failure.New(failure.General, "there is no commit to amend yet")
	}
	tips, err := c.w.Repo.Log(ctx, "-1", c.head, "--")
	if err != nil {
		return err
	}
	author := c.w.Journal.WriterOf(tips[0])
	if author != c.w.Writer && (author != "" || c.w.Named()) {
		return failure.New(failure.Refused, "the last commit (%s %s) is by %s, not you; nothing was amended", text.Short(c.head), tips[0].Subject, writer.Label(author)).
			Fix("make a new commit: run the command without --amend")
	}
	if pushed, err := c.w.Repo.IsPushed(ctx, c.head); err != nil {
		return err
	} else if pushed {
		return failure.New(failure.Refused, "the last commit has been pushed; nothing was amended").Fix("make a new commit: run the command without --amend")
	}
	c.amended, err = c.w.Repo.ReadCommit(ctx, c.head)
	return err
}
