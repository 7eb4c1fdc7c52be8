package patch

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// keep reads the patch of what a script changes.
func keep(t *testing.T, d *testkit.Dir, script string) *Document {
	printed := d.Try(script + "; git add -A; git diff-index --cached -p -M --full-index HEAD").Exits(0).Stdout
	document, err := Keep(func(out io.Writer) error { _, err := io.WriteString(out, printed); return err })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(document.Close)
	return document
}

func allRows(t *testing.T, document *Document, file *File) (all []Row) {
	for page := range file.Pages() + 1 {
		rows, err := document.Page(file, page)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, rows...)
	}
	return all
}

func TestPagesHoldEveryLineUnderItsNumber(t *testing.T) {
	d, random := testkit.Repo(t), rand.New(rand.NewPCG(1, 2))
	// Some lines look like a patch's own.
	texts := []string{"", "}", "-- a/f", "++ b/f", "@@ -1 +1 @@", "diff --git a/f b/f", `\ No newline`, "caf\xe9\r", "é é", "one two"}
	var old, next []string
	for i := range 4000 {
		line := texts[random.IntN(len(texts))] + []string{"", fmt.Sprint(i)}[random.IntN(2)]
		if i == 2000 {
			line = strings.Repeat("x", longestRow+longestRow/2)
		}
		switch random.IntN(5) {
		case 0:
			old = append(old, line)
		case 1:
			next = append(next, line)
		case 2:
			old, next = append(old, line), append(next, line+" more")
		default:
			old, next = append(old, line), append(next, line)
		}
	}
	d.Write("f", strings.Join(old, "\n")+"\n")
	d.Sh("git add f; git commit -qm f; git config diff.suppressBlankEmpty true")
	d.Write("f", strings.Join(next, "\n")+"\n")
	document := keep(t, d, ":")
	file, rows := document.Files[0], allRows(t, document, document.Files[0])
	if len(document.Files) != 1 || len(rows) != file.Rows || file.Pages() < 8 {
		t.Fatalf("%d files, %d of %d rows, %d pages", len(document.Files), len(rows), file.Rows, file.Pages())
	}
	d.Prints("git diff --cached --numstat", fmt.Sprintf("%d\t%d\tf", file.Added, file.Deleted))
	for i, row := range rows {
		if i+1 < len(rows) && rows[i+1].Continued {
			rows[i+1].Text = row.Text + rows[i+1].Text
		} else if row.Old > 0 && old[row.Old-1] != row.Text || row.New > 0 && next[row.New-1] != row.Text {
			t.Fatalf("row %d is %c %d %d %.40q", i, row.Kind, row.Old, row.New, row.Text)
		}
	}
	for _, hunk := range slices.Backward(file.Hunks) {
		old = slices.Replace(old, hunk.OldStart, hunk.OldEnd, next[hunk.NewStart:hunk.NewEnd]...)
	}
	if !slices.Equal(old, next) {
		t.Error("the hunks do not turn the old lines into the new")
	}
}

func TestFilesKeepTheirNamesAndKinds(t *testing.T) {
	d := testkit.Repo(t)
	names := []string{"\"quoted\"", "caf\xe9", "line\nbreak", "x b/y z"}
	for _, name := range names {
		d.Write(name, name+"\n")
	}
	var got []string
	for _, file := range keep(t, d, "mv a 'moved é'; ln -sf c b").Files {
		got = append(got, fmt.Sprintf("%s<%s %s>%s", file.Path, file.From, file.Old.Mode, file.New.Mode))
	}
	want := []string{"b<b 100644>120000", "moved é<a >"}
	for _, name := range names {
		want = append(want, name+"<"+name+" >100644")
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChangedWordsAreMarked(t *testing.T) {
	long := strings.Repeat("same ", 10_000)
	for _, test := range []struct{ old, next, want string }{
		{"limit = 10", "limit = 100", "limit = [100]"},
		{"f(a, b, c)", "f(x, b, y)", "f([x], b, [y])"},
		{"un café noir", "un cafè noir", "un [cafè] noir"},
		{"end", "end\r", "end[\r]"},
		{"\tx", "    x", "[    ]x"},
		{"a " + long + "b", "x " + long + "y", "[x " + long + "y]"},
		{long + "a " + long, long + "b " + long, long + "[b] " + long},
	} {
		row := Against([]string{test.old}, []string{test.next})[0]
		for _, span := range slices.Backward(row.Words) {
			row.Text = row.Text[:span.Start] + "[" + row.Text[span.Start:span.End] + "]" + row.Text[span.End:]
		}
		if row.Text != test.want {
			t.Errorf("got %.60q, want %.60q", row.Text, test.want)
		}
	}
}
