package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A RefUpdate is what a push does to one ref at one address.
type RefUpdate struct {
	URL           string
	Local, Remote string // the refs
	Old           string // the remote's id, or "" if it lacks the ref or git does not say
	New           string // set only in a plan
	UpToDate      bool
	Rejected      bool
	Summary       string
}

// ForHook is the update's line in a pre-push hook's input.
func (u RefUpdate) ForHook() string {
	return fmt.Sprintf("%s %s %s %s\n", u.Local, u.New, u.Remote, cmp.Or(u.Old, strings.Repeat("0", len(u.New))))
}

// Push returns git's report on each ref, even if the push fails.
func (r *Repo) Push(ctx context.Context, t Transfer) ([]RefUpdate, error) {
	report, err := r.transfer(t, "push", "--porcelain").Line(ctx)
	return parsePush(report), err
}

// PlanPush asks git what a push would do. It runs no hook.
func (r *Repo) PlanPush(ctx context.Context, t Transfer) ([]RefUpdate, error) {
	dryRun := []string{
		"-c", "core.abbrev=no", "push", "--porcelain", "--dry-run", "--no-verify", "--recurse-submodules=no",
	}
	report, err := r.transfer(t, dryRun...).Line(ctx)
	updates := parsePush(report)
	for i := 0; i < len(updates) && err == nil; i++ {
		updates[i].New, err = r.Git("rev-parse", "--verify", "--end-of-options", updates[i].Local).Line(ctx)
	}
	return updates, err
}

func parsePush(report string) (updates []RefUpdate) {
	url := ""
	for line := range strings.SplitSeq(report, "\n") {
		if address, found := strings.CutPrefix(line, "To "); found {
			url = address
		}
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && len(fields[0]) == 1 {
			update := RefUpdate{URL: url, UpToDate: fields[0] == "=", Rejected: fields[0] == "!", Summary: fields[2]}
			update.Local, update.Remote, _ = strings.Cut(fields[1], ":")
			if fields[0] == " " {
				update.Old, _, _ = strings.Cut(update.Summary, "..")
			}
			updates = append(updates, update)
		}
	}
	return updates
}

// PushURLs returns where pushes to a remote go. A remote that has no name is its own address.
func (r *Repo) PushURLs(ctx context.Context, remote string) []string {
	urls, _ := r.Git("remote", "get-url", "--push", "--all", "--", remote).Line(ctx)
	return strings.Split(cmp.Or(urls, remote), "\n")
}
