package git

import (
	"context"
	"strings"
)

// A RawCommit is a commit's parts as they are stored, for making another like it.
type RawCommit struct {
	Tree     string
	Parents  []string
	Author   string // "Name <email> seconds zone"; "" is the configured author, now
	Encoding string
	Message  string
}

// ReadCommit returns a commit's parts.
func (r *Repo) ReadCommit(ctx context.Context, id string) (*RawCommit, error) {
	raw, err := r.Git("cat-file", "commit", id).Output(ctx)
	return ParseCommit(raw), err
}

// ParseCommit splits a stored commit into its parts.
func ParseCommit(raw []byte) *RawCommit {
	headers, message, _ := strings.Cut(string(raw), "\n\n")
	commit := &RawCommit{Message: message}
	for header := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(header, " "); name {
		case "tree":
			commit.Tree = value
		case "parent":
			commit.Parents = append(commit.Parents, value)
		case "author":
			commit.Author = value
		case "encoding":
			commit.Encoding = value
		}
	}
	return commit
}

// AuthorVariables turns an author line into the environment that reproduces it.
func AuthorVariables(author string) []string {
	if author == "" {
		return nil
	}
	name, rest, _ := strings.Cut(author, "<")
	email, date, _ := strings.Cut(rest, "> ")
	return []string{"GIT_AUTHOR_NAME=" + strings.TrimSpace(name), "GIT_AUTHOR_EMAIL=" + email, "GIT_AUTHOR_DATE=@" + date}
}

// WriteCommit stores a commit. commit-tree ignores commit.gpgSign, so the caller says whether to sign.
func (r *Repo) WriteCommit(ctx context.Context, commit RawCommit, sign bool) (string, error) {
	args := []string{"commit-tree", commit.Tree}
	if commit.Encoding != "" {
		args = append([]string{"-c", "i18n.commitEncoding=" + commit.Encoding}, args...)
	}
	for _, parent := range commit.Parents {
		args = append(args, "-p", parent)
	}
	if sign {
		args = append(args, "-S")
	}
	return r.Git(args...).Env(AuthorVariables(commit.Author)...).Input([]byte(commit.Message)).Line(ctx)
}

// Author returns the author line that a new commit would get.
func (r *Repo) Author(ctx context.Context) (string, error) {
	return r.Git("var", "GIT_AUTHOR_IDENT").Line(ctx)
}
