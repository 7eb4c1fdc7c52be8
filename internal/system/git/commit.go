package git

import (
	"cmp"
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
	Key      string // the key to sign a new commit with, if not the configured key
}

// ReadCommit returns a commit's parts.
func (r *Repo) ReadCommit(ctx context.Context, id string) (*RawCommit, error) {
	raw, err := r.Git("cat-file", "commit", id).Output(ctx)
	return ParseCommit(raw), err
}

// ReadToCopy is ReadCommit for a commit that will be made again: the text is converted to the encoding of new commits.
func (r *Repo) ReadToCopy(ctx context.Context, settings Settings, id string) (*RawCommit, error) {
	commit, err := r.ReadCommit(ctx, id)
	if err != nil || commit.HasEncoding(settings) {
		return commit, err
	}
	commit.Encoding = ""
	recoded, err := r.Show(ctx, settings, id, "%an <%ae> %ad%x00%B")
	commit.Author, commit.Message, _ = strings.Cut(recoded, "\x00")
	return commit, err
}

// HasEncoding reports whether a commit is in the encoding that new ones get.
func (c *RawCommit) HasEncoding(settings Settings) bool {
	return strings.EqualFold(cmp.Or(c.Encoding, "UTF-8"), commitEncoding(settings))
}

func commitEncoding(settings Settings) string {
	return cmp.Or(settings.Get("i18n.commitencoding"), "UTF-8")
}

// Show fills in one of git log's formats for a commit, in the encoding that new commits have.
func (r *Repo) Show(ctx context.Context, settings Settings, id, format string) (string, error) {
	return r.Git("log", "-1", "--date=raw", "--encoding="+commitEncoding(settings), "--format="+format, id, "--").
		Line(ctx)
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
		args = append(args, "-S"+commit.Key)
	}
	return r.Git(args...).Env(AuthorVariables(commit.Author)...).Input([]byte(commit.Message)).Line(ctx)
}
