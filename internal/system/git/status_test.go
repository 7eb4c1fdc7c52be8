package git_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// Status selects the same files however many other names come with them.
func TestStatusSelectsTheSameAtAnyLength(t *testing.T) {
	d := testkit.Repo(t)
	d.Sh(`mkdir src build; echo build >.git/info/exclude
		for f in src/a src/b.go src/hidden 'src/*.go'; do echo 1 >"$f"; done; git add src; git commit -qm src
		git update-index --assume-unchanged src/hidden
		for f in a src/a src/b.go src/hidden 'src/*.go' src/new build/out; do echo 2 >>"$f"; done`)
	repo, err := git.Open(t.Context(), d.Path)
	if err != nil {
		t.Fatal(err)
	}
	paths := func(words []string) git.StatusOptions { return git.StatusOptions{Paths: words} }
	typed := func(words []string) git.StatusOptions {
		return git.StatusOptions{Pathspecs: git.Pathspecs{Dir: repo.Abs("src"), Words: words}}
	}
	literal := func(words []string) git.StatusOptions {
		return git.StatusOptions{Pathspecs: git.Pathspecs{Dir: repo.Abs("src"), Words: words, Literal: true}}
	}
	for _, row := range []struct {
		name        string
		options     func([]string) git.StatusOptions
		first, last string // with the other names between them
		want        []string
	}{
		{"paths start at the root", paths, "a", "src/new", []string{"a", "src/new"}},
		{"a path is no pattern", paths, "src/*.go", "src/hidden", []string{"src/*.go", "src/hidden"}},
		{"a directory", paths, "src", "src/a", []string{"src/*.go", "src/a", "src/b.go", "src/hidden", "src/new"}},
		{"a path in an ignored directory", paths, "a", "build/out", []string{"a", "build"}},
		{"pathspecs start where they were typed", typed, "a", "hidden", []string{"src/a", "src/hidden"}},
		{"a pattern", typed, "b.go", "*.go", []string{"src/*.go", "src/b.go"}},
		{"upwards", typed, "../a", ":/a", []string{"a"}},
		{"an exclusion at the end", typed, "*.go", ":!b.go", []string{"src/*.go"}},
		{"an exclusion at the start", typed, ":(top,exclude)src/b.go", "*.go", []string{"src/*.go"}},
		{"literal pathspecs", literal, "*.go", ":!a", []string{"src/*.go"}},
	} {
		// 1,000 paths go to git, and 24,000 bytes of pathspecs go to one git. A name here takes 12.
		for _, count := range []int{2, 1000, 1001, 2000, 2003} {
			t.Run(fmt.Sprint(row.name, "/", count), func(t *testing.T) {
				words := []string{row.first}
				for i := range count - 2 {
					words = append(words, fmt.Sprintf("other-%05d", i))
				}
				options := row.options(append(words, row.last))
				options.Hidden, options.Ignored = true, true
				status, err := repo.Status(t.Context(), options)
				if err != nil {
					t.Fatal(err)
				}
				if got := git.Paths(status.Entries); !slices.Equal(got, row.want) {
					t.Errorf("got %q, want %q", got, row.want)
				}
			})
		}
	}
}
