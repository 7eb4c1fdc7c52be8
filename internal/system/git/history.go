package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WriterTrailer names the writer of a commit.
const WriterTrailer = "Cotenant-Writer"

// A Commit holds the fields of a git commit that cotenant uses.
type Commit struct {
	ID        string
	Parents   []string
	Author    string
	Time      time.Time // when it was authored
	Committed time.Time
	Subject   string
	Writer    string
	CoAuthors []string
}

// IDs lists the commits' ids.
func IDs(commits []Commit) []string {
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = commit.ID
	}
	return ids
}

// IsCopyOf reports whether a commit was made from another, as by a rebase or a cherry-pick.
func (c Commit) IsCopyOf(other Commit) bool {
	sameAuthorship := c.Author == other.Author && c.Time.Equal(other.Time)
	return sameAuthorship && c.Subject == other.Subject && c.Writer == other.Writer
}

const commitFormat = "--format=%H%x00%P%x00%an%x00%at%x00%ct%x00%s%x00" +
	"%(trailers:key=" + WriterTrailer + ",valueonly,unfold,separator=%x01)%x00" +
	"%(trailers:key=Co-authored-by,valueonly,unfold,separator=%x01)"

// Log returns the commits that git log selects with args.
func (r *Repo) Log(ctx context.Context, args ...string) ([]Commit, error) {
	if r.Outside {
		return nil, nil
	}
	out, err := r.Git(append([]string{"log", "-z", "--encoding=UTF-8", commitFormat}, args...)...).Output(ctx)
	if err != nil {
		return nil, err
	}
	values := func(list string) []string { return strings.FieldsFunc(list, func(r rune) bool { return r == 1 }) }
	seconds := func(field string) time.Time { n, _ := strconv.ParseInt(field, 10, 64); return time.Unix(n, 0) }
	var commits []Commit
	for fields := range slices.Chunk(strings.Split(string(out), "\x00"), 8) {
		if len(fields) < 8 {
			break
		}
		commit := Commit{
			ID: fields[0], Parents: strings.Fields(fields[1]), Author: fields[2],
			Time: seconds(fields[3]), Committed: seconds(fields[4]), Subject: fields[5], CoAuthors: values(fields[7]),
		}
		if writers := values(fields[6]); len(writers) > 0 {
			commit.Writer = writers[len(writers)-1]
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// IsAncestor reports whether descendant contains ancestor.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	return r.Git("merge-base", "--is-ancestor", ancestor, descendant).Holds(ctx)
}

// IsPushed reports whether a branch's upstream, or a remote's branch of the same name, contains commit.
func (r *Repo) IsPushed(ctx context.Context, branch, commit string) (bool, error) {
	holders, err := r.Git("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes").Line(ctx)
	if err != nil || holders == "" || branch == "" {
		return false, err
	}
	upstream, err := r.Git("for-each-ref", "--format=%(upstream)", "refs/heads/"+branch).Line(ctx)
	return slices.ContainsFunc(strings.Fields(holders), func(ref string) bool {
		_, name, _ := strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
		return ref == upstream || name == branch
	}), err
}

// CommittedHere lists the commits that tip has and base lacks, whose committer has the address configured here.
func (r *Repo) CommittedHere(ctx context.Context, tip, base string) ([]string, error) {
	self, err := r.Committer(ctx)
	if err != nil {
		return nil, err
	}
	address := self[strings.LastIndex(self, "<"):]
	ids, err := r.Git("rev-list", "--fixed-strings", "--committer="+address, tip, "^"+base, "--").Line(ctx)
	return strings.Fields(ids), err
}

// HasTrustedSignature judges a commit as git merge --verify-signatures does.
func (r *Repo) HasTrustedSignature(ctx context.Context, settings Settings, commit string) bool {
	if r.Git("verify-commit", commit).Run(ctx) != nil {
		return false
	}
	verdict, _ := r.Git("log", "-1", "--format=%G?", commit, "--").Line(ctx)
	return verdict == "G" || settings.Get("gpg.mintrustlevel") != "" // verify-commit has enforced that level
}
