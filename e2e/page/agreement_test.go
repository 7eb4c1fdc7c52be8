package page

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging"
)

// crowd generates a tree with 13 writers, over 600 changed files and 35 overlaps. Every changed line of w0 and w1
// says its own stage.
func crowd(t *testing.T) *testkit.Dir {
	d, random := testkit.Repo(t), rand.New(rand.NewPCG(30, 1))
	d.Sh(`mkdir bulk both own; for i in $(seq 600); do echo $i >bulk/$i; done; for i in $(seq 35); do echo $i >both/$i; done
		for i in $(seq 4); do seq 120 | sed "s/^/file $i line /" >own/$i; done; git add .; git commit -qm many`)
	d.Remote()
	// edit changes, deletes and adds lines that nobody else has touched.
	free := random.Perm(4 * 30)
	edit := func(stage string) (script string) {
		for _, spot := range free[:6] {
			action := []string{"s/$/ STAGE/", "s/.*/&\\nnew STAGE/", "s/.*/changed STAGE\\nand more STAGE/"}[random.IntN(3)]
			script += fmt.Sprintf("sed -i '/line %d$/%s' own/%d\n", spot%30*4+1, strings.ReplaceAll(action, "STAGE", stage), spot/30+1)
		}
		free = free[6:]
		return script
	}
	d.Sh("cotenant branch --as w0 lower")
	for _, name := range []string{"w0", "w1", "w2"} {
		if name == "w2" {
			d.Sh("cotenant branch --as w2 upper --from lower")
		}
		d.Edit(name, "own", edit("committed"))
		d.As(name).Sh("cotenant commit -qm work --mine")
		d.Edit(name, "own", edit("uncommitted"))
	}
	d.Edit("w0", "", edit("likely"))
	for i := 3; i < 11; i++ {
		d.Edit(fmt.Sprint("w", i), "bulk", fmt.Sprintf("for i in $(seq %d 8 600); do echo more >>bulk/$i; done", i-2))
	}
	d.Edit("w11", "both", "sed -i s/$/x/ both/*")
	d.Edit("w12", "both", "sed -i s/$/y/ both/*")
	// This one commits and ends, and its commit is pushed.
	done := prompt(d, "claude", "done", "Work")
	done.run("echo done >>a")
	done.run("cotenant commit -m done a; cotenant push --mine")
	done.end()
	return d
}

// patchOnPage is the open files as a patch, without the headers but for a line that names each file.
const patchOnPage = `[...document.querySelectorAll(".file")].flatMap(file => ["file " + file.querySelector(".path").textContent,
	...[...file.querySelectorAll(".row")].map(row => ({ added: "+", deleted: "-", context: " " }[row.classList[1]] ?? "") + row.querySelector(".text").textContent)]).join("\n")`

func withoutHeaders(patch string) string {
	var kept []string
	for _, file := range strings.Split("\n"+strings.TrimSuffix(patch, "\n"), "\ndiff --git ")[1:] {
		header, rows, _ := strings.Cut(file, "\n@@")
		kept = append(kept, "file "+strings.TrimPrefix(strings.Fields(header)[1], "b/")+"\n@@"+rows)
	}
	return strings.Join(kept, "\n")
}

func TestThePageAgreesWithStatusResolveAndDiff(t *testing.T) {
	t.Parallel()
	d := crowd(t)
	b, _ := show(t, d)
	tree := testkit.JSON[provenance.Tree](d, "cotenant status --json")
	if len(tree.Paths) < 600 || len(tree.Collisions) != 35 || len(tree.Writers) < 13 {
		t.Fatalf("the tree has %d paths, %d collisions and %d writers", len(tree.Paths), len(tree.Collisions), len(tree.Writers))
	}
	for _, writer := range tree.Writers {
		files := 0
		for _, path := range tree.Paths {
			if slices.Contains(path.Writers, writer.Name) {
				files++
			}
		}
		entry := fmt.Sprintf("aside a[data-key=%q] ", writer.Name)
		b.is(textOf(entry+".doing")+" + ' ' + parseInt("+textOf(entry+".files")+" || 0)", fmt.Sprint(writer.Doing, " ", files))
	}
	b.await(textOf("aside a[data-key=claude-done]"), "finished", "pushed")
	const looks = `[...document.querySelectorAll("aside .name")].map(name => getComputedStyle(name).color)`
	b.is("new Set("+looks+").size", b.eval(looks+".length"))

	b.await(textOf("#alerts"), "35 overlaps")
	b.click(".more", "Show all 35")
	var want []string
	for _, overlap := range testkit.JSON[staging.OverlapList](d, "cotenant resolve --json both").Overlaps {
		want = append(want, fmt.Sprintf("%s:%d|%s|%s|%s", overlap.Path, overlap.First, overlap.Committed[0], overlap.Sides[0].Lines[0], overlap.Sides[1].Lines[0]))
	}
	b.is(textOf(".overlap h3, .overlap .text"), strings.Join(want, "|"))

	b.visit("#changes")
	want = nil
	for _, path := range tree.Paths {
		writers := strings.Join(path.Writers, ",")
		want = append(want, fmt.Sprint(path.Path, " ", path.State, " ", writers, " ", path.Advice == provenance.Ask))
	}
	b.is(`[...document.querySelectorAll(".heading")].map(file => [".path", ".state", ".name"].map(part => [...file.querySelectorAll(part)].map(node => node.textContent)).join(" ") +
		" " + Boolean(file.querySelector(".alarm"))).join("|")`, strings.Join(want, "|"))

	for _, test := range []struct{ choice, flags string }{
		{"w0", "w0 --likely"}, {"w0&likely=0", "w0"}, {"w1", "w1"}, {"w2", "w2"},
	} {
		t.Log("the work of", test.choice)
		b.visit("#writer=" + test.choice)
		share := testkit.JSON[staging.Share](d, "cotenant diff --json --all --writer "+test.flags)
		for _, path := range share.Paths {
			b.open(path)
		}
		b.is(patchOnPage, withoutHeaders(share.Diff))
		const stages = `[...document.querySelectorAll(".added")].map(row => [row.querySelector(".by").textContent, row.textContent.split(" ").at(-1)])`
		b.is(stages+".filter(([shown, said]) => shown !== said)", "")
		b.is("new Set("+stages+".flat()).size", fmt.Sprint(2+strings.Count(test.flags, "likely")))
		// In these edits a deleted line is followed by what replaced it.
		b.is(`[...document.querySelectorAll(".deleted")].every(row => row.firstChild.textContent === row.nextSibling.firstChild.textContent)`, "true")
	}
	b.await(textOf(".stack"), "origin/main lower w0 1 commit", "upper 1 commit")
	b.reload()
	b.is(textOf("h1"), "w2")
}
