package readonly

import (
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
)

func TestReach(t *testing.T) {
	for want, commands := range map[Reach][]string{
		Reads: {
			"git log --oneline | head -5", "git -C sub status -sb && git diff --stat HEAD@{1} -- '*.go'", "git branch -vv",
			"git stash list", "ls -la $HOME 2>/dev/null", "cd src; grep -rn \"$word\" . 2>&1 | sort -k2 -u | uniq -c",
			"sed -n '10,20p' a", "find . -name '*.go' -mtime -1", "rg -n -g '*.go' word", "for f in *.md; do wc -l \"$f\"; done",
			"LC_ALL=C /usr/bin/cat <a", "echo $(git rev-parse HEAD)", "cotenant status --json", "",
		},
		Mends:   {"echo /dump >>.git/info/exclude", "chmod u+r a", "cotenant backup prune --all"},
		Removes: {"rm -rf node_modules", "du -sh build; rm -r build"},
		Anything: {
			"git log --output=b", "git log --outp b", "git diff --ext-diff", "git grep -Ovim x", "git -c core.pager=x log", "git log $flags",
			"git log {--output=b,}", "git log --grep -- --output=b", "git branch -D x", "git branch x", "git tag -d v1", "git stash", "git stash drop",
			"git reflog expire --all", "git gc", "git", "git -C", "GIT_TRACE=/b git status", "PATH=.; ls", "export PATH=.", "for PATH in .; do ls; done",
			"sort -o b a", "sort -uob a", "sort --out=b a", "tree -o b", "uniq a b", "uniq *", "sed -i d a", "sed -n 'w b' a", "sed -n 1p -i a",
			"find . -delete", "find . -fprint b", "find . -exec rm {} +", "rg --pre ./x y", "file -C", "awk 1 a", "less -o b a", "./ls", "$ls",
			"ls >b", "ls >&b", "ls &>b", "ls <>b", "ls >|b", "ls >/dev/null$x", "echo $(rm -r x; make)", "cat <(make)", "cat <<E\n`make`\nE",
			"ls() { make; }; ls", "command time -o b ls", "ls; ((", "cotenant discard a", "make",
		},
	} {
		for _, command := range commands {
			if got := Of(text.Sh, command); got != want {
				t.Errorf("%q reaches %d, want %d", command, got, want)
			}
		}
	}
}
