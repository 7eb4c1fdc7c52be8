//go:build bench && unix

package main

import "fmt"

// partingRows take one writer's lines from a large file in which another has an edit too.
func (l *lab) partingRows() []row {
	const (
		json = `{ echo '{'; seq 22000 | sed 's/.*/  "key&": "Some translated text & is here",/'; echo '  "end": ""}'; }`
		toml = `seq 24000 | sed 's/.*/"key&" = "Some translated text & is here"/'`
		long = `seq 1000000 | sed 's/.*/"key&" Some/'`
	)
	shared := func(path, content string, edits int) string {
		dir := l.repository(100, 1)
		l.sh(dir, fmt.Sprintf(`f=%s; %s >$f; git add $f; git commit -qm large; git tag large
			edit() { cotenant run --as $1 $f -- sh -c "sed '/key$2\"/s/Some/$1/' $f >.git/next && cp .git/next $f"; }
			edit bob 19000; for i in $(seq %d); do edit ann $((i * 7)); done
			cp -R .git/cotenant .git/edited`, path, content, edits))
		return dir
	}
	commit := func(path, content string) func() (side, side) {
		return func() (side, side) {
			dir, again := shared(path, content, 30), "git reset -q large; rm -r .git/cotenant; cp -R .git/edited .git/cotenant"
			return side{dir: dir, prepare: again, run: shell("cotenant commit --as ann -m mine --mine")},
				side{dir: dir, prepare: again, run: shell("git commit -qm all " + path)}
		}
	}
	return []row{
		{name: "`commit --mine`, 30 edits to 1 MB of JSON", beside: "`git commit`", slow: true, sides: commit("f.json", json)},
		{name: "`commit --mine`, 30 edits to 1 MB of TOML", beside: "`git commit`", slow: true, sides: commit("f.toml", toml)},
		{name: "`who --lines`, a million lines", beside: "`git diff`", slow: true, sides: func() (side, side) {
			dir := shared("f.txt", long, 2)
			return side{dir: dir, run: shell("cotenant who --lines f.txt")}, side{dir: dir, run: shell("git diff")}
		}},
	}
}
