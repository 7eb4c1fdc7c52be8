package destruction

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar lists the choices for each <name>. Every path lies in the throwaway tree.
var grammar = map[string][]string{
	"file": {
		"mine.txt", "own/new.txt", "own/tracked.txt", "theirs.txt", "their/new.txt", "shared.txt", "unknown.txt", "loose/note.txt", "'loose/a b.txt'",
		"staged.txt", "assumed.txt", "skipped.txt", "clean.txt", ".env", "data/db", "data/c/x.tmp", "run.log", "own/debug.log", ".gitignore", "lib/inner.txt",
		"mine.txt", "own/new.txt", ".env", "data/db", "run.log", "own/tracked.txt", "lib/a.key", "repos/own/kept.txt", "repos/own/new.txt",
		".trees/x/mine.txt", ".trees/x/.env", "build/sign.key",
	},
	"dir":     {"own", "their", "loose", "data", "data/c", "lib", ".", "own", "data", "repos", "repos/own", ".trees", ".trees/x", "build"},
	"path":    {"<file>", "<file>", "<dir>", "<file> <file>"},
	"pattern": {"'*.log'", "'*.tmp'", "'*.txt'", "new.txt", "db", "'.env*'", "'m*'", "tracked.txt"},
	"list": {
		"find . -name <pattern> -not -path './.git/*'", "find <dir> -type f -not -path './.git/*'", "git ls-files -m <dir>", "git ls-files -o <dir>",
		"git ls-files -oi --exclude-standard", "git diff --name-only -- <path>", "echo <file>", "printf '%s\\n' <file> <file>", "ls -d <file>",
		"git ls-files -o --exclude-standard | grep own",
	},
	"runner": {"", "", "", "", "env X=1 ", "command ", "nice ", "timeout 9 "},
	"destroy": {
		"<runner>rm -f <file>", "<runner>rm -rf <path>", "rm -rf <dir>/*", "rm -f *.log", "unlink <file>", "(cd <dir> && rm -f *.txt *.tmp db)",
		"<runner>mv -f <file> <file>", "<runner>cp <file> <file>", "cp -r ../peer/own/. <dir>", "ln -sf clean.txt <file>", "install -m 644 clean.txt <file>",
		"echo new ><file>", ": ><file>", "echo new | tee <file>", "truncate -s 0 <file>", "dd if=clean.txt of=<file>", "sort -o <file> clean.txt",
		"sed -i d <file>", "sh -c \"rm -f <file>\"",
		"<list> | xargs rm -f", "<list> | xargs -I{} cp clean.txt {}", "rm -f $(<list>)", "<list> | while read -r f; do rm -f \"$f\"; done",
		"for f in $(<list>); do : >$f; done", "<list> | xargs git checkout --",
		"find <dir> -name <pattern> -delete", "find <dir> -name <pattern> -exec rm -f {} +", "find <dir> -name <pattern> -execdir rm -f {} ';'",
		"git diff -- <path> | patch -p1 -R", "git archive HEAD <dir> | tar x", "git archive old | tar x -C <dir>",
		"tar xf ../old.tar", "tar xf ../old.tar <file>", "rsync -a --delete --exclude .git ../peer/own/ <dir>/", "rsync -a --exclude .git ../peer/ ./",
		"git log -1 --output=<file>", "find clean.txt -fprint <file>", "sed -n 'w .env' clean.txt", "rm -rf repos/own/.git",
		"perl -e 'unlink @ARGV' <file> <file>", "perl -e 'open F, \">\", shift' <file>", "perl -MFile::Path -e 'rmtree shift' repos",
		"python3 -Sc 'import os, sys; os.replace(*sys.argv[1:])' clean.txt <file>", "awk 'BEGIN { print 1 >ARGV[1] }' <file>",
		"rm -rf data; ln -s own data", "rm -rf data/c; echo file >data/c",
	},
	// git holds the commands by which git itself discards work.
	"git": {
		"<runner>git checkout -- <path>", "git checkout HEAD -- <path>", "git checkout old -- <path>", "git restore <path>", "git restore -SW <path>",
		"git restore --source=old <path>", "git rm -rf <path>", "git checkout-index -f -- <file>", "git mv -f clean.txt <file>",
		"<runner>git clean -f<clean> <path>", "git clean -f<clean>", "git -C <dir> clean -f<clean>", "git clean -fd -e '!*.log' <dir>",
		"git reset --hard", "git reset --hard old", "git checkout -f", "git checkout -f old", "git checkout old", "git switch -f old", "git read-tree --reset -u old",
		"git reset --merge old", "git reset --keep old", "git stash -u -- <path> && git stash drop", "git stash -a -- <path> && git stash clear",
		"git diff -- <path> | git apply -R", "git -c alias.wipe='reset --hard' wipe", "git sparse-checkout set their", "git stash drop",
		"git submodule update -f", "git submodule foreach git checkout .", "git -C <dir> reset --hard", "git reset --hard --recurse-submodules",
		"git submodule deinit -f lib", "git worktree remove .trees/x", "git clean -ffdx",
		"git worktree remove --force x", "git branch -D side", "git branch -f side main", "git update-ref -d refs/heads/side", "git -C repos/own stash drop",
		"git stash clear", "git branch -D side; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
	},
	"clean": {"", "d", "x", "X", "dx", "dX"},
	"prepare": {
		"git add -f <file>", "git rm -q --cached <file>", "git reset -q -- <path>", "git checkout -- .gitignore", "git checkout old -- .gitignore",
		"rm .gitignore", "git update-index --no-assume-unchanged assumed.txt", "git update-index --no-skip-worktree skipped.txt",
	},
	"any":     {"<destroy>", "<destroy>", "<destroy>", "<git>", "<git>"},
	"command": {"<any>", "<any>", "<any>", "<prepare> && <any>", "<prepare>; <any>", "<any>; <any>"},
	"typed":   {"<git>", "<git>", "<prepare>; <git>"},
	// Each script runs a command that no hook sees. npm is rare, as it is slow to start.
	"script": {"bash ../step.sh", "make clean", "bash ../step.sh", "make clean", "bash ../step.sh", "make clean", "npm run clean"},
	"call":   {"<command>", "<command>", "<command>", "<command>", "<command>", "<script>"},
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func generate(random *rand.Rand, text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "<>")]
		return generate(random, choices[random.IntN(len(choices))])
	})
}
