package copies

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/backup/internal/undo"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// play runs the steps of a story. "NAME FILE...: SCRIPT" is a writer's command that names those files, and
// "NAME: SCRIPT" one that may write anywhere. Any other step but a few words is typed in a terminal.
func play(d *testkit.Dir, steps ...string) {
	d.T.Helper()
	ctx := d.T.Context()
	for _, step := range steps {
		head, script, _ := strings.Cut(step, ": ")
		words := strings.Fields(head)
		switch {
		case step == "prompt":
			_, err := recorder.Scan(ctx, inprocess.Open(d, "cat"), nil, "at a checkpoint")
			inprocess.Must(d.T, err)
		case step == "monitor": // as git's hook does before a reset
			play(d, "prompt")
			inprocess.Must(d.T, inprocess.Open(d, "").Journal.NoteDiscard())
		case step == "status":
			listed(d)
		case step == "restore":
			_, err := RestoreVanished(ctx, asPerson(d), undo.VanishedOptions{})
			inprocess.Must(d.T, err)
		case step == "prune":
			_, err := prune(ctx, inprocess.Open(d, ""), false, true)
			inprocess.Must(d.T, err)
		case step == "reset":
			d.Sh("git reset -q --hard; git clean -qfd")
		case words[0] == "append":
			target, err := files.Locate(ctx, console.Request{Dir: d.Path, Writer: "ann"}, words[1])
			inprocess.Must(d.T, err)
			inprocess.Must(d.T, target.Append(ctx, []byte(script), false))
		case words[0] == "ann" || words[0] == "bob":
			w := inprocess.Open(d, words[0])
			call := journal.Call{ID: "call", Kind: journal.Shell, Named: words[1:], Anywhere: len(words) == 1}
			call.RunsVCS = strings.Contains(script, "git ")
			call, err := recorder.BeginCovered(ctx, w, call, recorder.Cover{Roots: []string{"."}})
			inprocess.Must(d.T, err)
			d.Sh(script)
			_, err = recorder.Finish(ctx, w, call, true)
			inprocess.Must(d.T, err)
		default:
			d.Sh(step)
		}
	}
}

func asPerson(d *testkit.Dir) console.Request {
	return console.Request{Dir: d.Path, Writer: "person", Messages: d.T.Output()}
}

// listed describes the losses that an overview finds, as "PATH:WRITERS".
func listed(d *testkit.Dir) string {
	w := inprocess.Open(d, "person")
	_, uncommitted, err := attribution.InspectPaths(d.T.Context(), w, nil)
	inprocess.Must(d.T, err)
	losses, err := vanished.Find(d.T.Context(), w, uncommitted, vanished.Few)
	inprocess.Must(d.T, err)
	var rows []string
	for _, loss := range losses {
		rows = append(rows, loss.Path+":"+strings.Join(loss.Writers, ","))
	}
	return strings.Join(slices.Compact(rows), " ")
}

// owners describes who made each line that a file has gained, as "TEXT:WRITERS".
func owners(d *testkit.Dir, path string) string {
	_, found, err := attribution.InspectPaths(d.T.Context(), inprocess.Open(d, "person"), []string{path})
	inprocess.Must(d.T, err)
	woven, err := found[0].Weave(d.T.Context())
	inprocess.Must(d.T, err)
	var rows []string
	for _, change := range woven.Changes() {
		if change.IsLine() && !change.Deleted {
			names := attribution.Credit(change.Authors).Writers
			rows = append(rows, strings.TrimSpace(change.Text)+":"+strings.Join(names, ","))
		}
	}
	return strings.Join(rows, " ")
}

func storyRepo(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	d.Sh("seq 9 >f; echo data >.gitignore; git add f .gitignore; git commit -qm f")
	return d
}

const (
	annEdits = "ann f: sed -i s/2/ann/ f"
	bobEdits = "bob f: sed -i s/8/bob/ f"
	// A stale buffer is loaded, and saved later with one edit.
	loadBuffer, saveBuffer = "cp f ../buffer", "sed s/5/typed/ ../buffer >f"
	stageOnly              = "sed -i s/2/staged/ f; git add f; seq 9 >f"
	stageThenChange        = "sed -i s/2/staged/ f; git add f; sed -i s/staged/later/ f"
	showF, changes         = "xargs <f", "git status --short | xargs"
)

func TestVanishedWorkComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		story       []string
		listed      string
		check, want string
		owners      string // of f
	}{
		"two writers' lines": {
			[]string{annEdits, bobEdits, "reset"}, "f:ann,bob", showF, "1 ann 3 4 5 6 7 bob 9", "ann:ann bob:bob",
		},
		"wiped three times": {
			[]string{annEdits, "reset", "restore", "reset", "restore", bobEdits, "reset"},
			"f:ann,bob", showF, "1 ann 3 4 5 6 7 bob 9", "ann:ann bob:bob",
		},
		"two wipes before one restore": {
			[]string{annEdits, "reset", bobEdits, "reset", "sed -i s/5/typed/ f"},
			"f:ann f:bob", showF, "1 ann 3 4 typed 6 7 bob 9", "ann:ann typed: bob:bob",
		},
		"a similar line elsewhere": {
			[]string{"ann f: sed -i 's/2/return x y/' f", "reset", "bob f: sed -i 's/8/return x z/' f"},
			"f:ann", showF, "1 return x y 3 4 5 6 7 return x z 9", "",
		},
		"the same line elsewhere, committed": {
			[]string{"ann f: sed -i 2asame f", "reset", "bob f: sed -i 8asame f", "git commit -qam bob"},
			"f:ann", showF, "1 2 same 3 4 5 6 7 8 same 9", "same:ann",
		},
		"like blocks at one place": {
			[]string{"ann f: printf 'one {\\nbody\\n}\\n' >>f", "reset", "bob f: printf 'two {\\nbody\\n}\\n' >>f"},
			"f:ann", "tail -n +9 f | xargs", "9 one { body } two { body }", "",
		},
		"deleted lines": {[]string{"ann f: sed -i 2,3d f", "reset", bobEdits}, "f:ann", showF, "1 4 5 6 7 bob 9", ""},
		"indentation":   {[]string{"ann f: sed -i 's/2/  2/' f", "reset", bobEdits}, "f:ann", "grep 2 f", "  2", ""},
		"a part was committed": {
			[]string{annEdits, "git add f", bobEdits, "git commit -qm ann", "reset"},
			"f:bob", showF, "1 ann 3 4 5 6 7 bob 9", "bob:bob",
		},
		"a reset to another commit": {
			[]string{"sed -i s/9/nine/ f; git commit -qam up; git tag up; git reset -q --hard HEAD~", annEdits, "git reset -q --hard up"},
			"f:ann", showF, "1 ann 3 4 5 6 7 8 nine", "ann:ann",
		},
		"a deletion":    {[]string{"ann f: rm f", "reset"}, "f:ann", changes, "D f", ""},
		"a staged one":  {[]string{"git rm -q f", "prompt", "reset"}, "f:", changes, "D f", ""},
		"a mode":        {[]string{"ann f: chmod +x f", "reset", bobEdits}, "f:ann", "test -x f && grep bob f", "bob", ""},
		"an empty file": {[]string{"ann new: touch new", "reset"}, "new:ann", changes, "?? new", ""},
		"a rename":      {[]string{"ann f g: git mv f g", "reset"}, "f:ann g:ann", changes, "D f ?? g", ""},
		"a rename with lines": {
			[]string{bobEdits, "ann f g: git mv f g", "reset"}, "f:ann,bob g:ann,bob", "test ! -e f && grep bob g", "bob", "",
		},
		"renamed since": {
			[]string{annEdits, "reset", "bob f g: git mv f g"}, "f:ann", "test ! -e f && grep ann g", "ann", "",
		},
		"a file that became a directory": {
			[]string{"ann f: rm f", "ann f/in: mkdir f; echo in >f/in", "reset"}, "f:ann f/in:ann", "cat f/in", "in", "",
		},
		"a binary file": {[]string{"ann f: printf 'x\\0y' >f", "reset"}, "f:ann", "tr '\\0' - <f", "x-y", ""},
		"a symlink":     {[]string{"ann f: ln -sf a f", "reset"}, "f:ann", "readlink f", "a", ""},
		"autocrlf": {
			[]string{"git config core.autocrlf true; rm f; git checkout f", annEdits, "reset", bobEdits},
			"f:ann", "grep -c \"$(printf '\\r')\" f; tr -d '\\r' <f | xargs", "9\n1 ann 3 4 5 6 7 bob 9", "ann:ann bob:bob",
		},
		"line ends that the reset converts": {
			[]string{"git config core.autocrlf true", annEdits, "reset"}, "f:ann", "tr -d '\\r' <f | xargs", "1 ann 3 4 5 6 7 8 9", "ann:ann",
		},
		"a filter": {
			[]string{
				"git config filter.x.clean 'sed s/^x//'; git config filter.x.smudge 'sed s/^/x/'",
				"echo f filter=x >.git/info/attributes; rm f; git checkout f", annEdits, "bob: git checkout -q .",
			},
			"f:ann", "head -2 f | xargs", "x1 xann", "",
		},
		"a stale save": {
			[]string{loadBuffer, annEdits, saveBuffer}, "f:ann", showF, "1 ann 3 4 typed 6 7 8 9", "ann:ann typed:",
		},
		"a stale save of a writer's earlier version": {
			[]string{annEdits, loadBuffer, "ann f: sed -i s/ann/better/ f", bobEdits, saveBuffer},
			"f:ann,bob", showF, "1 better 3 4 typed 6 7 bob 9", "better:ann typed: bob:bob",
		},
		"a stale save that adds at the same place": {
			[]string{loadBuffer, "ann f: echo ann >>f", "echo typed | cat ../buffer - >f"}, "f:ann", "tail -2 f | xargs", "ann typed", "",
		},
		"a stale save, and then a reset": {
			[]string{loadBuffer, annEdits, saveBuffer, "prompt", "reset"}, "f:ann f:", showF, "1 ann 3 4 typed 6 7 8 9", "ann:ann typed:",
		},
		"a script's reset spares its own writer's lines": {
			[]string{annEdits, bobEdits, "bob: git reset -q --hard"}, "f:ann", showF, "1 ann 3 4 5 6 7 8 9", "ann:ann",
		},
		"keys": {
			[]string{
				`printf '{\n  "a": 1\n}\n' >m.json; git add m.json; git commit -qm m`,
				`ann m.json: sed -i 's/1/1,\n  "ann": 2/' m.json`, "reset", `bob m.json: sed -i 's/1/1,\n  "bob": 3/' m.json`,
			},
			"m.json:ann", "tr -d ' \\n' <m.json", `{"a":1,"ann":2,"bob":3}`, "",
		},
		"entries that were only appended": {
			[]string{"append f: one", "append f: two", "reset"}, "f:ann", "tail -3 f | xargs", "9 one two", "one:ann two:ann",
		},
		"entries of several lines": {
			[]string{"append f: done\none", "prompt", loadBuffer, "append f: done\ntwo", "prune", saveBuffer},
			"f:ann", "tail -5 f | xargs", "9 done one done two", "",
		},
		"an entry that is part of another": {
			[]string{"append f: step 12", "prompt", loadBuffer, "append f: step 1", saveBuffer}, "f:ann", "tail -2 f | xargs", "step 12 step 1", "",
		},
		"an entry that equals another": {
			[]string{"append f: ok", "prompt", loadBuffer, "append f: ok", saveBuffer}, "f:ann", "tail -3 f | xargs", "9 ok ok", "",
		},
		"after a prune": {
			[]string{annEdits, loadBuffer, bobEdits, saveBuffer, "ann b: rm b", "git checkout -q b", "prune"},
			"b:ann f:bob", "test ! -e b && " + showF, "1 ann 3 4 typed 6 7 bob 9", "",
		},
		"shared lines after a prune": {
			[]string{annEdits, "ann f: sed -i s/3/more/ f", bobEdits, "sed -i s/5/typed/ f", "ann f: sed -i s/6/last/ f", "reset", "prune"},
			"f:,ann,bob", showF, "1 ann more 4 typed last 7 bob 9", "ann:ann more:ann typed: last:ann bob:bob",
		},
		"shared lines after a prune and an edit": {
			[]string{annEdits, bobEdits, "ann f: sed -i s/3/more/ f", "bob f: sed -i s/9/too/ f", "reset", "prune", "sed -i s/5/typed/ f"},
			"f:ann,bob", showF, "1 ann more 4 typed 6 7 bob too", "ann:ann more:ann typed: bob:bob too:bob",
		},
		"added lines after a prune": {
			[]string{"ann f: echo ann >>f", "bob f: echo bob >>f", "echo typed >>f", "ann f: echo last >>f", "reset", "prune"},
			"f:,ann,bob", "tail -4 f | xargs", "ann bob typed last", "ann:ann bob:bob typed: last:ann",
		},
		"only staged": {
			[]string{stageOnly, "prompt", "reset"}, "f:", showF, "1 staged 3 4 5 6 7 8 9", "",
		},
		"a new file that was only staged": {
			[]string{"echo staged >new; git add new; rm new", "prompt", "prompt", "reset", "prune"}, "new:", "cat new", "staged", "",
		},
		"staged, and added to": {
			[]string{annEdits, "git add f", bobEdits, "prompt", "reset"}, "f:ann,bob", showF, "1 ann 3 4 5 6 7 bob 9", "",
		},
		"staged again": {
			[]string{stageThenChange, "prompt", "git add f", "prompt", "reset"}, "f:", showF, "1 later 3 4 5 6 7 8 9", "",
		},
		"an ignored file, twice": {
			[]string{"echo kept >data", "ann: rm data", "restore", "rm data"}, "data:", "cat data", "kept", "",
		},
		"a large file": {
			[]string{"truncate -s 33M f", "ann: git reset -q --hard"}, "f:", "wc -c <f | xargs", fmt.Sprint(33 << 20), "",
		},
	} {
		t.Run(strings.ReplaceAll(name, ",", ""), func(t *testing.T) {
			t.Parallel()
			d := storyRepo(t)
			play(d, c.story...)
			if got := listed(d); got != c.listed {
				t.Errorf("listed %q, want %q", got, c.listed)
			}
			play(d, "restore")
			d.Prints(c.check, c.want)
			if c.owners != "" && owners(d, "f") != c.owners {
				t.Errorf("the lines are %q, want %q", owners(d, "f"), c.owners)
			}
			if got := listed(d); got != "" {
				t.Errorf("still listed: %s", got)
			}
		})
	}
}

func TestWhatWasMeantHasNotVanished(t *testing.T) {
	for name, story := range map[string][]string{
		"taken back by its writer":            {annEdits, "ann: git checkout -q f"},
		"removed by its writer":               {"ann new: echo x >new", "ann new: rm new"},
		"renamed, then removed":               {"ann f g: git mv f g", "ann g: rm g"},
		"removed after a restore":             {annEdits, "reset", "restore", "ann f: sed -i s/ann/2/ f"},
		"typed again, then removed":           {annEdits, "reset", "status", bobEdits, annEdits, "status", "ann f: sed -i s/ann/2/ f"},
		"committed elsewhere":                 {annEdits, "git switch -qc side; git commit -qam ann; git switch -q -"},
		"committed reformatted":               {"ann f: sed -i 's/2/f(a,b)/' f", "sed -i 's/,/, /' f; git commit -qam ann"},
		"a deletion committed":                {"ann f: git rm -q f", "git commit -qm gone; git revert --no-edit HEAD"},
		"still staged":                        {stageOnly, "prompt"},
		"staged, then committed":              {stageOnly, "prompt", "git commit -qm staged"},
		"staged and taken back by its writer": {annEdits, "git add f", "ann f: seq 9 >f", "prompt", "reset"},
		"stashed with its index":              {stageThenChange, "prompt", "git stash -q"},
		"stashed":                             {annEdits, "git stash -q"},
		"formatted by a script":               {annEdits, "bob: sed -i 's/^/  /' f"},
		"an accident repaired":                {"prompt", "rm f", "prompt", "git checkout -q f"},
		"the person edits on":                 {"sed -i s/2/one/ f", "prompt", "sed -i s/one/two/ f", "prompt"},
	} {
		t.Run(strings.ReplaceAll(name, ",", ""), func(t *testing.T) {
			t.Parallel()
			d := storyRepo(t)
			play(d, story...)
			if result, err := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{}); err != nil || len(result.Paths) > 0 {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
}

func TestRewrittenLinesRaiseNoAlarmAndComeBackWhenAskedFor(t *testing.T) {
	const annAdds, annAddsBlock = "ann f: sed -i '2aset x 1' f", "ann f: sed -i '2aone\\ntwo\\nthree' f"
	for name, c := range map[string]struct {
		story []string
		want  string
	}{
		"a stale save with a like line": {[]string{loadBuffer, annAdds, "sed '2aset x 2' ../buffer >f"}, "set x 1 set x 2 3 4 5"},
		"a stale save of the same line": {[]string{loadBuffer, "ann f: sed -i s/3/ann/ f", "sed s/3/typed/ ../buffer >f"}, "ann typed 4 5"},
		"one line of a block changed":   {[]string{annAddsBlock, "sed -i s/two/other/ f"}, "one two other three 3 4 5"},
		"one line of a block removed":   {[]string{annAddsBlock, "sed -i /two/d f"}, "one two three 3 4 5"},
		"one of two equal lines":        {[]string{"ann f: sed -i '2asame\\nsame' f", "sed -i 3d f"}, "same same 3 4 5"},
		"moved by hand":                 {[]string{"ann f: sed -i 2aann f", "sed -i '/ann/d; 5aann' f"}, "ann 3 4 ann 5"},
		"by a script":                   {[]string{annAdds, "bob: sed -i 's/x 1/x 2/' f"}, "set x 1 set x 2 3 4 5"},
		"typed over after a reset": {
			[]string{"sed -i s/3/first/ f", "monitor", "git reset -q --hard; sed -i s/3/second/ f"}, "first second 4 5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := storyRepo(t)
			play(d, c.story...)
			losses, err := vanished.FindAll(t.Context(), inprocess.Open(d, "person"))
			if err != nil || len(losses) != 1 || !losses[0].MayBeMeant() {
				t.Fatalf("got %+v, %v", losses, err)
			}
			result, err := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{Paths: []string{"f"}})
			if !failure.Is(err, failure.Conflict) || len(result.Paths) > 0 {
				t.Fatalf("got %+v, %v", result, err)
			}
			_, err = RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{Rewritten: true})
			inprocess.Must(t, err)
			play(d, "restore")
			d.Prints(showF, "1 2 "+c.want+" 6 7 8 9")
		})
	}
}

func TestARestoreNamesWhatStaysAway(t *testing.T) {
	for name, c := range map[string]struct {
		story            []string
		gap, check, want string
	}{
		"the same line has changed since": {
			[]string{annEdits, "ann f: sed -i s/5/five/ f", "reset", "bob f: sed -i s/2/bob/ f"},
			"f: it has changed since", showF, "1 bob 3 4 five 6 7 8 9",
		},
		"a script took one word back": {
			[]string{"sed -i 's/2/set x to 1/' f; git commit -qam x", "ann f: sed -i 's/to 1/to ann/' f", "bob: sed -i 's/to ann/to 1 now/' f"},
			"f: it has changed since", "grep set f", "set x to 1 now",
		},
		"a deleted file has changed since": {[]string{"ann f: rm f", "reset", bobEdits}, "f: it had been deleted", "grep bob f", "bob"},
		"a staged version": {
			[]string{stageThenChange, "prompt", "sed -i s/8/more/ f", "prompt", "reset", "prune"},
			"f: another version was staged", showF, "1 later 3 4 5 6 7 more 9",
		},
		"a script's deletion": {[]string{"ann: rm f", "reset"}, "restore --vanished f", changes, ""},
		"a directory in its place": {
			[]string{"ann new: echo x >new", annEdits, "reset", "mkdir new; touch new/in"}, "new: something else", "grep ann f", "ann",
		},
		"an entry with no copy":       {[]string{"append f: two\nlines", "rm -r .git/cotenant/objects", "reset"}, "f: no copy", changes, ""},
		"an overwritten ignored file": {[]string{"echo old >data", "ann: echo new >data"}, "data: it was overwritten", "cat data", "new"},
		"overwritten twice": {
			[]string{"echo old >data", "ann: sleep 0.05; echo new >data", "ann: echo newer >data"},
			"data: it was overwritten", "cat data", "newer",
		},
		"overwritten and then removed": {
			[]string{"echo old >data", "ann: sleep 0.05; echo new >data", "ann: rm data"},
			"data: it was overwritten", "cat data", "new",
		},
		"a repository": {
			[]string{"git init -q data; echo x >data/x", "ann: rm -rf data"}, "cotenant backup restore data", "test -e data || echo no", "no",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := storyRepo(t)
			play(d, c.story...)
			for range 2 {
				result, err := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{})
				if !failure.Is(err, failure.Conflict) || result == nil || len(result.Gaps) != 1 || !strings.Contains(result.Gaps[0], c.gap) {
					t.Fatalf("got %+v, %v", result, err)
				}
				d.Prints(c.check, c.want)
			}
			_, err := Dismiss(t.Context(), asPerson(d), []string{"."})
			inprocess.Must(t, err)
			play(d, "status", "restore")
			d.Prints(c.check, c.want)
		})
	}
}

func TestARestoreSaysHowToGetABranchBack(t *testing.T) {
	d := storyRepo(t)
	play(d, "git switch -qc side; git commit -q --allow-empty -m work; git switch -q -", "ann: git branch -qD side")
	result, err := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{})
	if err != nil || len(result.Notes) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	_, command, _ := strings.Cut(result.Notes[0], ": ")
	d.Prints(command+"; git log -1 --format=%s side", "work")
}

func TestAnIgnoredFileComesBackIfANeighbourCopiedItDuringItsMakersCall(t *testing.T) {
	d := storyRepo(t)
	ann := inprocess.Open(d, "ann")
	call := journal.Call{ID: "call", Kind: journal.Shell, Named: []string{"data"}}
	call, err := recorder.BeginCovered(t.Context(), ann, call, recorder.Cover{Roots: []string{"."}})
	inprocess.Must(t, err)
	play(d, "echo rows >data", bobEdits)
	_, err = recorder.Finish(t.Context(), ann, call, true)
	inprocess.Must(t, err)
	play(d, "git clean -qfx", "restore")
	d.Prints("cat data", "rows")
}

func TestALossOutlastsTheCompactionOfItsHistory(t *testing.T) {
	d := storyRepo(t)
	play(d, annEdits, "reset")
	for i := 0; inprocess.Open(d, "").Journal.History("f")[0].Writer == "ann"; i++ {
		inprocess.Edit(d, "bob", "f", fmt.Sprintf("1\n2\n3\n4\n5\n6\n7\n8\nbob%d\n", i))
	}
	play(d, "restore")
	d.Prints("grep ann f", "ann")
}

func TestALossThatAnEarlierReleaseListedIsStillShown(t *testing.T) {
	d := storyRepo(t)
	play(d, annEdits, "reset", "prompt")
	event := inprocess.Open(d, "").Journal.History("f")[0]
	d.Write(".git/cotenant/journal/watched.json", fmt.Sprintf(`{"v":1,"until":%q,"gone":{"f":{"seq":%d}}}`+"\n",
		time.Now().Format(time.RFC3339Nano), event.Position()))
	if got := listed(d); got != "f:ann" {
		t.Errorf("listed %q, want f:ann", got)
	}
	play(d, "restore")
	d.Prints("grep ann f", "ann")
}

func TestTheCommandForAStagedVersionBringsItBack(t *testing.T) {
	d := storyRepo(t)
	play(d, stageThenChange, "ann: git reset -q --hard", "prune")
	result, _ := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{Paths: []string{"f"}})
	if result == nil || len(result.Gaps) != 1 {
		t.Fatalf("got %+v", result)
	}
	target, err := Locate(t.Context(), asPerson(d), "f")
	inprocess.Must(t, err)
	words := strings.Fields(result.Gaps[0])
	_, err = Restore(t.Context(), target, words[len(words)-1], false)
	inprocess.Must(t, err)
	play(d, "restore")
	d.Prints(showF, "1 staged 3 4 5 6 7 8 9")
}

func TestEntriesOutlastTheCompactionOfTheirLedgersHistory(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	for i := range 330 {
		play(d, fmt.Sprintf("append a: entry %d %s", i, strings.Repeat("long ", 20)))
	}
	play(d, "cp a ../whole", "reset", "restore", "cmp a ../whole")
}

func TestAnEntryThatWasFormattedAndCommittedAtOnceIsNotDoubled(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	play(d, "append a: * an entry\n    of two lines")
	second := inprocess.Open(d, "").Journal.History("a")[0].Time.Unix()
	play(d, fmt.Sprintf("sed -i 's/^[*]/-/; s/^  //' a; GIT_COMMITTER_DATE='%d +0000' git commit -qam formatted", second))
	if _, err := RestoreVanished(t.Context(), asPerson(d), undo.VanishedOptions{}); !failure.Is(err, failure.Conflict) {
		t.Errorf("want the file named as rewritten, got %v", err)
	}
	d.Prints("git status --short", "")
}

func TestWipedEntriesOutlastACompactionThatComesBeforeTheRestore(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	play(d, "append a: wiped one", "append a: wiped two", "reset")
	call := journal.Call{ID: "open", Kind: journal.Shell, Anywhere: true} // an agent appends during a call of its own
	_, err := recorder.BeginCovered(t.Context(), inprocess.Open(d, "ann"), call, recorder.Cover{Roots: []string{"."}})
	inprocess.Must(t, err)
	const later = 330
	for i := range later {
		play(d, fmt.Sprintf("append a: entry %d %s", i, strings.Repeat("long ", 20)))
	}
	if len(inprocess.Open(d, "").Journal.History("a")) > later {
		t.Fatal("the history was not compacted")
	}
	play(d, "prune", "restore")
	d.Prints("grep -c wiped a", "2")
	d.Prints("grep -c entry a", fmt.Sprint(later))
}

func TestARestoreKeepsEntriesThatWereCommittedAfterTheLedgersCopy(t *testing.T) {
	t.Parallel()
	const commit = "git add log; git commit -qm log"
	for name, start := range map[string]string{"tracked": "echo head >log; " + commit, "new": "echo head >log"} {
		for between, later := range map[string]string{"append": "append log: eight", "save": "echo eight >>log"} {
			t.Run(name+" "+between, func(t *testing.T) {
				t.Parallel()
				d := testkit.Repo(t)
				play(d, start, "append log: one", "append log: two", "append log: six", "prompt")
				play(d, "append log: seven", later, commit, "append log: nine", "cp log ../whole")
				if found := listed(d); found != "" {
					t.Errorf("nothing has vanished, got %s", found)
				}
				play(d, "restore", "cmp log ../whole")
			})
		}
	}
}

func TestWipedEntriesOutlastACompactionThatAnEditStarts(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	play(d, "append a: wiped one", "append a: wiped two", "reset")
	write := func(from, to int) (events int) {
		for i := from; i < to; i++ {
			w := inprocess.Open(d, "bob")
			before, err := snapshot.Read(w.Repo.Abs("a"))
			inprocess.Must(t, err)
			after := snapshot.NewFile(fmt.Appendf(slices.Clone(before.Content), "line %d\n", i), before.Mode)
			w.Snapshot("a", before)
			w.Snapshot("a", after)
			event := journal.Event{Kind: journal.Write, Path: "a", Before: before.Version, After: after.Version}
			event.Note = strings.Repeat("x", 10<<10) // so that a few events outgrow the history
			publish, err := recorder.Change(t.Context(), w, event, func() error {
				return os.WriteFile(w.Repo.Abs("a"), after.Content, 0o644)
			})
			inprocess.Must(t, err)
			publish()
		}
		return len(inprocess.Open(d, "").Journal.History("a"))
	}
	write(0, 12)
	play(d, "status")
	if events := write(12, 24); events != 24 {
		t.Errorf("the appends should go once they are judged, got %d events", events)
	}
	play(d, "restore")
	d.Prints("grep -c wiped a", "2")
}
