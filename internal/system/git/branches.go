package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// IsBranchName reports whether git takes a name for a branch.
func (r *Repo) IsBranchName(ctx context.Context, name string) bool {
	reserved := name == "HEAD" || name == "@" || strings.HasPrefix(name, "-")
	return !reserved && r.Git("check-ref-format", "refs/heads/"+name).Run(ctx) == nil
}

// FindBranch returns a local branch's tip, or "", and the working tree that has it checked out, or "".
func (r *Repo) FindBranch(ctx context.Context, name string) (tip, worktree string, err error) {
	found, err := r.Git("for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", "refs/heads/"+name).
		Line(ctx)
	rest, exact := strings.CutPrefix(found, "refs/heads/"+name+" ") // git also lists the branches below the name
	if !exact {
		return "", "", err
	}
	tip, worktree, _ = strings.Cut(rest, " ")
	return tip, worktree, err
}

// FullName returns the ref that a name stands for, or "" if it is no ref.
func (r *Repo) FullName(ctx context.Context, name string) string {
	// Any failure means that the name is no ref.
	ref, _ := r.Git("rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", name).Line(ctx)
	return ref
}

// ShortName is a branch's full name as people type it.
func ShortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

// IsDefaultBranch reports whether a name is that of a remote's default branch, going by what is known here.
func (r *Repo) IsDefaultBranch(ctx context.Context, name string) bool {
	// Only a clone is sure to know its remote's HEAD.
	targets, _ := r.Git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").Line(ctx)
	return slices.Contains(append(strings.Fields(targets), "main", "master", "trunk"), name)
}

// Distance counts the commits that only tip has, and those that only base has.
func (r *Repo) Distance(ctx context.Context, base, tip string) (ahead, behind int, err error) {
	counts, err := r.Git("rev-list", "--left-right", "--count", tip+"..."+base, "--").Line(ctx)
	if err == nil {
		_, err = fmt.Sscan(counts, &ahead, &behind)
	}
	return ahead, behind, err
}

// RemoteDefault asks a remote for its default branch's full name and tip. Either may be "".
func (r *Repo) RemoteDefault(ctx context.Context, remote string) (ref, tip string, err error) {
	listed, err := r.Git("ls-remote", "--symref", "--", remote, "HEAD").Line(ctx)
	for line := range strings.Lines(listed) {
		value, isHead := strings.CutSuffix(strings.TrimSpace(line), "\tHEAD")
		if target, symbolic := strings.CutPrefix(value, "ref: "); isHead && symbolic {
			ref = target
		} else if isHead {
			tip = value
		}
	}
	return ref, tip, err
}

// RefTips returns the ids of the refs that git for-each-ref selects, by full name.
func (r *Repo) RefTips(ctx context.Context, selection ...string) (map[string]string, error) {
	listed, err := r.Git(append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, selection...)...).Line(ctx)
	tips := map[string]string{}
	for line := range strings.Lines(listed) {
		ref, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[ref] = id
	}
	return tips, err
}

// RenamedBranches returns the present name of each branch by its former ones, going by the reflogs.
func (r *Repo) RenamedBranches(ctx context.Context) map[string]string {
	const sign = "Branch: renamed refs/heads/"
	listed, _ := r.Git("log", "--walk-reflogs", "--branches", "--grep-reflog=^"+sign, "--format=%gD %gs").Line(ctx)
	names := map[string]string{}
	for line := range strings.Lines(listed) {
		selector, entry, _ := strings.Cut(line, " "+sign)
		name, _, _ := strings.Cut(selector, "@{")
		if former, _, _ := strings.Cut(entry, " "); names[former] == "" { // the newest come first
			names[former] = strings.TrimPrefix(name, "refs/heads/")
		}
	}
	return names
}

// ExistingCommits returns those of some commits that git still has.
func (r *Repo) ExistingCommits(ctx context.Context, ids []string) ([]string, error) {
	listed, err := r.Git(slices.Concat([]string{"rev-list", "--no-walk", "--ignore-missing"}, ids, []string{"--"})...).Line(ctx)
	return strings.Fields(listed), err
}

// DeleteBranch deletes a branch with its settings, unless a working tree has it checked out.
func (r *Repo) DeleteBranch(ctx context.Context, name string) error {
	return r.Git("branch", "--quiet", "--delete", "--force", "--", name).Run(ctx)
}
