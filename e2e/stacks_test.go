package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/testkit"
)

var (
	stackSeed    = flag.Uint64("stack-seed", 1, "the first seed of the days of work on stacks")
	stackSeeds   = flag.Uint64("stack-seeds", 1, "how many such days to play")
	stackSteps   = flag.Int("stack-steps", 70, "how many steps each has")
	manyBranches = flag.Int("branches", 25, "how many branches are taken while git processes are counted")
)

// A job is the work of one pull request. All of it consists of marks, such as m17, each made once. A mark goes into the
// job's own file, the ledger, or the job's row of a shared table, which a stacked job may share with the one under it.
type job struct {
	name    string
	under   *job // nil if its base is main
	row     int
	session *fakeAgent // nil after it has ended
	marks   []string
	writers []string
	shipped bool
}

type workday struct {
	*rand.Rand
	t           *testing.T
	tree, forge *testkit.Dir
	open        []*job
	sessions    map[string]*fakeAgent // by writer
	marks, jobs int
	story       []string
	refusals    int
}

const tableRows = 40

func TestTenWritersStackAndHandOnTheirWork(t *testing.T) {
	t.Parallel()
	for seed := *stackSeed; seed < *stackSeed+*stackSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := &workday{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, tree: testkit.Repo(t), sessions: map[string]*fakeAgent{}}
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(strings.Join(d.story, "\n"))
				}
			})
			d.tree.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
			d.tree.Sh(fmt.Sprintf("seq %d | sed 's/.*/row&:/' >table; echo start >log; git add .; git commit -qm setup", tableRows))
			d.forge = d.tree.Remote()
			d.forge.Write(".git/info/attributes", "log merge=union\n")
			d.play()
			t.Logf("%d pull requests, %d marks, %d refusals", d.jobs, d.marks, d.refusals)
		})
	}
}

func (d *workday) play() {
	for len(d.open) < 10 {
		d.begin()
	}
	steps := []func(*job){d.work, d.commit, d.commit, d.amend, d.undo, d.park, d.end, d.ship, d.review, d.merge, d.merge, d.outrun}
	for range *stackSteps {
		if steps[d.IntN(len(steps))](d.open[d.IntN(len(d.open))]); len(d.open) < 10 && d.jobs < tableRows {
			d.begin()
		}
	}
	for len(d.open) > 0 {
		d.merge(d.open[d.IntN(len(d.open))])
	}
	d.insist(d.tree, "cotenant pull")
	d.tree.Prints("git status --short; cotenant branch; git branch; cotenant status --json | grep -c '\"vanished\": *\\[\\]'",
		"nobody has a branch; take one with: cotenant branch NAME\n* main\n1")
	if all := marksIn(d.tree.Sh("git ls-files | xargs cat")); len(all) != d.marks || len(lists.Distinct(all)) != d.marks {
		d.t.Fatalf("main has %v, and %d marks were made", all, d.marks)
	}
}

var markPattern = regexp.MustCompile(`\bm\d+\b`)

func marksIn(text string) []string {
	return slices.Sorted(slices.Values(markPattern.FindAllString(text, -1)))
}

func (d *workday) tell(format string, args ...any) {
	d.story = append(d.story, fmt.Sprintf(format, args...))
}

func (d *workday) newMark(j *job) string {
	d.marks++
	mark := fmt.Sprint("m", d.marks)
	if j != nil {
		j.marks = append(j.marks, mark)
	}
	return mark
}

func (j *job) base() string {
	if j.under == nil {
		return "main"
	}
	return j.under.name
}

func (j *job) depth() int {
	if j == nil {
		return 0
	}
	return 1 + j.under.depth()
}

// hasRow reports whether a job's row is its own to change, as no job on top of it has built on that.
func (d *workday) hasRow(j *job) bool {
	return !slices.ContainsFunc(d.open, func(other *job) bool { return other.row == j.row && other.depth() > j.depth() })
}

func (d *workday) begin() {
	d.jobs++
	j, command := &job{name: fmt.Sprint("job", d.jobs), row: d.jobs}, ""
	if len(d.open) > 0 && d.IntN(3) > 0 {
		if under := d.open[d.IntN(len(d.open))]; under.depth() < 3 {
			d.commit(under)
			if j.under, command = under, " --from "+under.name; d.hasRow(under) && d.IntN(3) > 0 {
				j.row = under.row
			}
		}
	}
	d.open = append(d.open, j)
	d.insist(d.hire(j), "cotenant branch "+j.name+command)
	d.work(j)
}

// hire gives a job a new session.
func (d *workday) hire(j *job) *testkit.Dir {
	j.session = newAgent(d.tree, "claude", fmt.Sprint("s", len(d.sessions)))
	j.session.prompted()
	j.session.send("Stop", nil) // or a pull would wait for its files to be quiet
	d.sessions[j.session.name()], j.writers = j.session, append(j.writers, j.session.name())
	return j.session.terminal()
}

// attend returns the terminal of a writer that has the job's branch, which it may first have to take over or take up.
func (d *workday) attend(j *job) *testkit.Dir {
	if j.session == nil {
		d.hire(j)
	}
	if testkit.JSON[struct{ Taken string }](j.session.terminal(), "cotenant status --json").Taken != j.name {
		d.insist(j.session.terminal(), "cotenant branch "+j.name)
	}
	return j.session.terminal()
}

func (d *workday) work(j *job) {
	terminal, mark := d.attend(j), d.newMark(j)
	switch n := d.IntN(4); {
	case n == 0:
		d.insist(terminal, "cotenant append log "+mark)
	case n > 1 && d.hasRow(j):
		d.insist(terminal, fmt.Sprintf("cotenant run table -- sed -i '/^row%d:/s/$/ %s/' table", j.row, mark))
	default:
		d.insist(terminal, fmt.Sprintf("cotenant run %s -- sh -c 'echo %s >>%[1]s'", j.name, mark))
	}
}

func (d *workday) commit(j *job) {
	d.work(j)
	d.insist(j.session.terminal(), "cotenant commit --mine -m "+j.marks[len(j.marks)-1])
}

func (d *workday) amend(j *job) {
	d.commit(j)
	if d.IntN(2) == 0 {
		d.insist(j.session.terminal(), "cotenant push")
	}
	if d.work(j); d.tree.Sh("git log -1 --format='%(trailers:key=Cotenant-Writer,valueonly)' "+j.name+" | xargs") == j.session.name() {
		d.insist(j.session.terminal(), "cotenant commit --mine --amend")
		d.insist(j.session.terminal(), "cotenant push")
	}
}

func (d *workday) undo(j *job) {
	d.commit(j)
	d.insist(j.session.terminal(), "cotenant commit --undo")
	if last := j.marks[len(j.marks)-1]; !slices.Contains(marksIn(j.session.terminal().Sh("cotenant diff")), last) {
		d.t.Fatalf("%s is not its writer's again", last)
	}
}

func (d *workday) park(j *job) {
	d.work(j)
	d.insist(j.session.terminal(), "cotenant park")
	isStoodOn := slices.ContainsFunc(d.open, func(other *job) bool { return other.under == j })
	onDisk := marksIn(d.tree.Sh("cat table log job* 2>/dev/null || true"))
	if left := lists.Filter(j.marks, func(m string) bool { return slices.Contains(onDisk, m) }); len(left) > 0 && !isStoodOn {
		d.t.Fatalf("%v are still on disk", left)
	}
}

func (d *workday) end(j *job) {
	d.work(j)
	d.tell("%s ends", j.session.name())
	j.session.send("SessionEnd", nil)
	j.session = nil
}

// ship brings a job and those under it to the forge, and checks its pull request.
func (d *workday) ship(j *job) {
	if j.under != nil {
		d.ship(j.under)
	}
	terminal := d.attend(j)
	for _, command := range []string{"commit --mine -m rest", "pull", "branch --update"} {
		d.insist(d.attendAgain(j, terminal), "cotenant "+command)
	}
	d.insist(d.attendAgain(j, terminal), "cotenant push").Says("--head " + j.name + " --base " + j.base())
	j.shipped = true
	span := "origin/" + j.base() + "..origin/" + j.name
	d.forge.Sh("git fetch -qp")
	had := marksIn(d.forge.Sh("git grep -h '' $(git merge-base origin/" + j.base() + " origin/" + j.name + ")"))
	has := marksIn(d.forge.Sh("git grep -h '' origin/" + j.name))
	if want := slices.Sorted(slices.Values(slices.Concat(had, j.marks))); !slices.Equal(has, want) {
		d.t.Fatalf("the pull request of %s goes from %v to %v, and its own are %v", j.name, had, has, j.marks)
	}
	if j.under != nil && slices.ContainsFunc(j.under.marks, func(m string) bool { return !slices.Contains(had, m) }) {
		d.t.Fatalf("%s builds on %v, and lacks some of %v", j.name, had, j.under.marks)
	}
	for name := range strings.FieldsSeq(d.forge.Sh("git log --no-merges --format='%(trailers:key=Cotenant-Writer,valueonly)' " + span)) {
		if !slices.Contains(j.writers, name) {
			d.t.Fatalf("the pull request of %s has a commit by %s", j.name, name)
		}
	}
}

// attendAgain takes a branch up again if the way out of the last refusal has parked it.
func (d *workday) attendAgain(j *job, terminal *testkit.Dir) *testkit.Dir {
	if strings.HasSuffix(strings.Join(d.story[max(0, len(d.story)-6):], "\n"), "park") {
		return d.attend(j)
	}
	return terminal
}

// review has somebody else push to a job's branch, in a row that a job on top of it may have changed too.
func (d *workday) review(j *job) {
	if !j.shipped {
		d.ship(j)
	}
	mark := d.newMark(j)
	d.tell("the reviewer pushes %s to %s", mark, j.name)
	d.forge.Sh(fmt.Sprintf("git fetch -q; git switch -qd origin/%s; sed -i '/^row%d:/s/$/ %s/' table; git commit -qam review; git push -q origin HEAD:%[1]s",
		j.name, j.row, mark))
}

// outrun has main change a job's row.
func (d *workday) outrun(j *job) {
	mark := d.newMark(nil)
	d.tell("main gains %s in the row of %s", mark, j.name)
	d.forge.Sh(fmt.Sprintf("git fetch -q; git switch -qd origin/main; sed -i '/^row%d:/s/$/ %s/' table; git commit -qam other; git push -q origin HEAD:main", j.row, mark))
	d.insist(d.tree, "cotenant pull")
}

// merge has the forge merge a job into its base, which may be another job, and delete its branch.
func (d *workday) merge(j *job) {
	d.ship(j)
	methods := []string{
		"git merge -q --no-ff -m merge origin/$JOB", "git merge -q --squash origin/$JOB; git commit -qm squash",
		// A forge does not offer to rebase what would conflict.
		"git switch -qd origin/$JOB; git rebase -q -f origin/$BASE || { git rebase --abort; git switch -qd origin/$BASE; git merge -q origin/$JOB; }",
	}
	method := methods[d.IntN(len(methods))]
	d.tell("the forge merges %s into %s: %s", j.name, j.base(), method)
	d.forge.With("JOB="+j.name, "BASE="+j.base()).Sh("git switch -qd origin/$BASE; " + method + "; git push -q origin HEAD:$BASE :$JOB")
	d.open = slices.DeleteFunc(d.open, func(other *job) bool { return other == j })
	for _, other := range d.open {
		if other.under == j {
			other.under = j.under
		}
	}
	if j.under != nil {
		j.under.marks, j.under.writers = append(j.under.marks, j.marks...), append(j.under.writers, j.writers...)
		d.insist(d.attend(j.under), "cotenant pull")
	} else if d.IntN(2) == 0 {
		d.insist(d.tree, "cotenant pull")
	}
}

var (
	hintForOther = regexp.MustCompile(`hint: (\S+) has \S+ on disk, and can run (cotenant [a-z -]+?)(?: or |\n)`)
	hintForSelf  = regexp.MustCompile(`hint: [^\n]*?: ((?:cotenant|git) [^\n]+)`)
)

// insist runs a command until it passes. At each refusal it takes the first way out that is printed.
func (d *workday) insist(terminal *testkit.Dir, command string) testkit.Result {
	return d.insistWithin(terminal, command, 0)
}

func (d *workday) insistWithin(terminal *testkit.Dir, command string, depth int) testkit.Result {
	var seen []string
	for {
		result := terminal.Try(command)
		_, session, _ := strings.Cut(strings.Join(terminal.Env, " "), "SESSION_ID=")
		d.tell("%s%s$ %s", strings.Repeat("    ", depth), session, command)
		if result.Stderr != "" {
			d.tell("%s", strings.TrimSpace(result.Stderr))
		}
		if result.Status == 0 {
			return result
		}
		if d.refusals++; slices.Contains(seen, result.Stderr) || depth > 8 {
			d.t.Fatalf("the way out loops: %s", result)
		}
		seen = append(seen, result.Stderr)
		if d.takeWayOut(terminal, result, depth+1); command == "cotenant pull --continue" && !strings.Contains(d.tree.Sh("git worktree list"), "resolve") {
			return result
		}
	}
}

func (d *workday) takeWayOut(terminal *testkit.Dir, refusal testkit.Result, depth int) {
	first := ""
	for line := range strings.SplitSeq(refusal.Stderr, "\n") {
		if first == "" && (hintForOther.MatchString(line+"\n") || hintForSelf.MatchString(line)) {
			first = line
		}
	}
	if other := hintForOther.FindStringSubmatch(first + "\n"); other != nil {
		d.insistWithin(d.sessions[other[1]].terminal(), other[2], depth)
		return
	}
	own := hintForSelf.FindStringSubmatch(first)
	switch {
	case strings.Contains(refusal.Stderr, "conflicts are still open"):
		d.settle()
	case own == nil:
		d.t.Fatalf("no way out of %s", refusal)
	case strings.Contains(own[1], "--resolve"):
		d.insistWithin(terminal, own[1], depth)
		d.settle()
		d.insistWithin(terminal, "cotenant pull --continue", depth)
	default:
		had := testkit.JSON[struct{ Taken string }](terminal, "cotenant status --json").Taken
		for command := range strings.SplitSeq(own[1], " && ") {
			d.insistWithin(terminal, command, depth)
		}
		if strings.Contains(own[0], "and then come back") && had != "" {
			d.insistWithin(terminal, "cotenant branch "+had, depth)
		}
		if own[1] == "cotenant park" && depth == 1 { // what it was doing comes first, and then it goes on with its branch
			d.insistWithin(terminal, "cotenant pull", depth)
			d.insistWithin(terminal, "cotenant branch "+had, depth)
		}
	}
}

// settle gives each row in conflict the marks of both sides, and the ledger the entries of both.
func (d *workday) settle() {
	scratch := d.tree.In(".git/cotenant/resolve")
	for name := range strings.FieldsSeq(scratch.Sh("git diff --name-only --diff-filter=U")) {
		var keys []string
		rows := map[string][]string{}
		for line := range strings.Lines(scratch.Sh("git show :2:" + name + " :3:" + name)) {
			words := strings.Fields(line)
			if _, known := rows[words[0]]; !known {
				keys = append(keys, words[0])
			}
			rows[words[0]] = append(rows[words[0]], lists.Filter(words, func(w string) bool { return !slices.Contains(rows[words[0]], w) })...)
		}
		settled := ""
		for _, key := range keys {
			settled += strings.Join(rows[key], " ") + "\n"
		}
		scratch.Write(name, settled)
		scratch.Sh("git add " + name)
	}
}
