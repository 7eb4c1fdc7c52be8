package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// Remotes lists the remotes' names.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	listed, err := r.Git("remote").Line(ctx)
	return strings.Fields(listed), err
}

// SetUpstream makes a branch follow a ref of a remote.
func (r *Repo) SetUpstream(ctx context.Context, branch, remote, ref string) error {
	section := "branch." + branch
	return errors.Join(r.Git("config", section+".remote", remote).Run(ctx), r.Git("config", section+".merge", ref).Run(ctx))
}

// A Transfer is one fetch or push. The repository's hooks run for it.
type Transfer struct {
	Remote, Refspec string
	Env             []string
	Messages        io.Writer // if not nil, it gets what git and the hooks say as they say it
	Progress        bool
	Verified        bool // of a push: its pre-push hook has run already
}

func (r *Repo) transfer(ctx context.Context, t Transfer, verb string, flags ...string) ([]byte, error) {
	progress := "--no-progress"
	if t.Progress {
		progress = "--progress"
	}
	args := slices.Concat([]string{verb, progress}, flags, []string{"--", t.Remote, t.Refspec})
	return r.Git(args...).AsTyped().Env(t.Env...).Progress(t.Messages).Output(ctx)
}

// Fetch updates only the ref that the refspec names. Its errors are in English, so that they can be told apart.
func (r *Repo) Fetch(ctx context.Context, t Transfer) error {
	t.Env = append(slices.Clip(t.Env), "LC_ALL=C")
	_, err := r.transfer(ctx, t, "fetch", "--no-write-fetch-head", "--no-auto-maintenance")
	return err
}

// Push returns git's report on each ref, even if the push fails.
func (r *Repo) Push(ctx context.Context, t Transfer) (string, error) {
	flags := []string{"--porcelain"}
	if t.Verified {
		flags = append(flags, "--no-verify")
	}
	report, err := r.transfer(ctx, t, "push", flags...)
	return string(report), err
}

// PushURL returns where pushes to a remote go. A remote that has no name is its own address.
func (r *Repo) PushURL(ctx context.Context, remote string) string {
	url, _ := r.Git("remote", "get-url", "--push", "--", remote).Line(ctx)
	return cmp.Or(url, remote)
}
