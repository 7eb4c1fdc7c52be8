package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAFileOfOnlyTheCallersChangesIsCommittedAsGitAddWouldStoreIt(t *testing.T) {
	t.Parallel()
	const addLine = `printf "b\r\n" >>f`
	attributes := func(words string) string { return "echo 'f " + words + "' >.git/info/attributes" }
	for name, c := range map[string]struct{ setUp, change string }{
		"a staged mode":        {"git config core.filemode false", addLine + "; git update-index --chmod=+x f"},
		"autocrlf":             {"git config core.autocrlf true", addLine},
		"text=auto":            {attributes("text=auto"), addLine},
		"text=auto with eol":   {attributes("text=auto eol=lf"), addLine},
		"text":                 {attributes("text"), addLine},
		"eol":                  {attributes("eol=crlf"), addLine},
		"a new clean filter":   {attributes("filter=up") + "; git config filter.up.clean 'tr a-z A-Z'", addLine},
		"text=auto with ident": {attributes("text=auto ident"), addLine},
		"text=auto with a filter that is a script of the tree": {
			attributes("text=auto filter=up") + "; echo 'tr a-z A-Z' >.git/up; git config filter.up.clean 'sh .git/up'", addLine,
		},
		"attributes of the tree": {"echo '* text=auto ident' >.gitattributes; git add .gitattributes; git commit -qm more", addLine},
		"settings of the index": {
			attributes("text=auto") + "; git config core.splitIndex true", addLine + "; git config core.ignoreStat true",
		},
		"a filter named set":                 {attributes("filter=set") + "; git config filter.set.clean 'tr a-z A-Z'", addLine},
		"a rename":                           {"git config core.autocrlf input", "git mv f g"},
		"a secret that is no longer tracked": {"echo f >.git/info/exclude", "git rm -q --cached f; " + addLine},
		"a hook that wants nothing unstaged": {
			"mkdir -p .git/hooks; printf '#!/bin/sh\\ngit diff-files --quiet' >.git/hooks/pre-commit; chmod +x .git/hooks/*", addLine,
		},
		"a staged conversion": {attributes("text=auto"), "git add --renormalize f; " + addLine},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh(`printf 'a\r\n' >f; git add f; git commit -qm first; mkdir -p .git/info; ` + c.setUp)
			d.As("ann").Sh("cotenant run f g -- sh -c '" + c.change + "'")
			want := d.Sh("cp .git/index ../index; export GIT_INDEX_FILE=$PWD/../index; git add -A; git write-tree")
			d.As("ann").Sh("cotenant commit -m ann --mine")
			d.Prints("git rev-parse HEAD^{tree}; git status --porcelain", want)
		})
	}
}

func TestAPartOfAFileWithCRLFGoesThroughItsCleanFilter(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`printf 'key=old\r\n1\r\n2\r\n' >f; git add f; git commit -qm first
		echo 'f text=auto filter=redact' >.gitattributes; git config filter.redact.clean 'sed "s/=[a-z]*/=X/"'
		cotenant --as bob run f -- sh -c 'printf "bob\r\n" >>f'
		cotenant --as ann run f -- sh -c 'printf "token=secret\r\n" >>f'
		cotenant --as ann commit -m ann --mine`)
	d.Prints(`git show HEAD:f | tr '\r' / | xargs`, "key=X/ 1/ 2/ token=X/")
}
