package git

import (
	"context"
	"slices"
	"strings"
)

// CommentMark returns the mark that begins a comment in a message. If the setting leaves the choice to git, the mark
// is one that begins no line of the message.
func (r *Repo) CommentMark(ctx context.Context, settings Settings, message string) (string, error) {
	switch chosen := []string{settings.Get("core.commentchar"), settings.Get("core.commentstring")}; {
	case slices.Contains(chosen, "auto"):
		for mark := range strings.SplitSeq("#;@!$%^&|:", "") {
			if !strings.Contains("\n"+message, "\n"+mark) {
				return mark, nil
			}
		}
	case chosen[0]+chosen[1] == "":
		return "#", nil
	}
	return r.Git("stripspace", "--comment-lines").Input([]byte("\n")).Line(ctx)
}

// Trailers lists the trailers that git finds at the end of a message, each as "Name: value".
func (r *Repo) Trailers(ctx context.Context, message string) ([]string, error) {
	found, err := r.Git("interpret-trailers", "--no-divider", "--parse").Input([]byte(message)).Line(ctx)
	return strings.FieldsFunc(found, func(r rune) bool { return r == '\n' }), err
}

// AddTrailers adds some as git commit --trailer does, by the trailer settings.
func (r *Repo) AddTrailers(ctx context.Context, message string, trailers []string) (string, error) {
	args := []string{"interpret-trailers", "--no-divider"}
	for _, trailer := range trailers {
		args = append(args, "--trailer="+trailer)
	}
	added, err := r.Git(args...).AsTyped().Input([]byte(message)).Output(ctx)
	return string(added), err
}

// Editor returns the command line of the person's editor.
func (r *Repo) Editor(ctx context.Context) (string, error) {
	return r.Git("var", "GIT_EDITOR").Line(ctx)
}
