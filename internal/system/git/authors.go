package git

import (
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
)

// Author returns the author line of a new commit, starting from the line base, or from the configured author if base
// is "". who and date, unless they are "", are read as git commit reads --author and --date.
func (r *Repo) Author(ctx context.Context, base, who, date string) (string, error) {
	env := AuthorVariables(base)
	if who != "" {
		name, email, err := r.findAuthor(ctx, who)
		if err != nil {
			return "", err
		}
		env = append(env, "GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email)
	}
	ask := func(more ...string) (string, error) {
		return r.Git("var", "GIT_AUTHOR_IDENT").Env(env...).Env(more...).Line(ctx)
	}
	switch date {
	case "":
		return ask()
	case "now":
		return ask("GIT_AUTHOR_DATE")
	}
	if author, err := ask("GIT_AUTHOR_DATE=" + date); err == nil {
		return author, nil
	}
	// The date goes through a setting, as only there does git both accept "yesterday" and refuse nonsense.
	seconds, err := r.Git("-c", "cotenant.date="+date, "config", "--type=expiry-date", "--get", "cotenant.date").
		Line(ctx)
	if err != nil {
		return "", failure.New(failure.Usage, "--date: git does not take %q for a date", date)
	}
	return ask("GIT_AUTHOR_DATE=@" + seconds)
}

func (r *Repo) findAuthor(ctx context.Context, who string) (name, email string, err error) {
	found := who
	if !strings.Contains(who, ">") {
		search := r.Git("log", "-1", "--all", "-i", "--use-mailmap", "--author="+who, "--format=%aN <%aE>")
		if found, err = search.Line(ctx); err != nil {
			return "", "", err
		}
	}
	name, rest, opens := strings.Cut(found, "<")
	if email, _, _ = strings.Cut(rest, ">"); !opens {
		return "", "", failure.New(failure.Usage,
			"--author %q is not of the form 'Name <email>', and matches no commit's author", who)
	}
	return strings.TrimSpace(name), email, nil
}

// AuthorVariables turns an author line into the environment that reproduces it.
func AuthorVariables(author string) []string {
	if author == "" {
		return nil
	}
	name, rest, _ := strings.Cut(author, "<")
	email, date, _ := strings.Cut(rest, "> ")
	return []string{
		"GIT_AUTHOR_NAME=" + strings.TrimSpace(name), "GIT_AUTHOR_EMAIL=" + email, "GIT_AUTHOR_DATE=@" + date,
	}
}

// Committer returns the configured committer, as "Name <email>".
func (r *Repo) Committer(ctx context.Context) (string, error) {
	line, err := r.Git("var", "GIT_COMMITTER_IDENT").Line(ctx)
	return line[:strings.LastIndex(line, ">")+1], err
}
