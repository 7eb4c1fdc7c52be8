package workspace

import (
	"context"
	"fmt"
)

// ForQuery returns the same workspace for a command that only looks. The git objects that it makes go with end.
func (w *Workspace) ForQuery() (_ *Workspace, end func(), err error) {
	repo, end, err := w.Repo.ForQuery()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a temporary directory: %w", err)
	}
	query := w.WithRepo(repo)
	query.Store = w.Store.Borrowing(repo) // so that both ask one git process
	return query, end, nil
}

// MayQuote reports whether a file's content may be repeated in a report. That of an ignored file, such as .env, may not.
func (w *Workspace) MayQuote(ctx context.Context, path string) bool {
	return w.Repo.Outside || w.Repo.KnownNotToIgnore(ctx, path)
}
