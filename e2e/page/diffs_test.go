package page

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func picture(t *testing.T, size int) string {
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewGray(image.Rect(0, 0, size, size))); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryKindOfChangeSaysWhatItIs(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	long := strings.Repeat("word ", 3000)
	d.Write("wide", long+"old "+long+"\n")
	d.Write("logo.png", picture(t, 30))
	d.Sh(`seq 600 | sed 's/^/line /' >long; seq 20 | sed 's/^/a line that says /' >moved; seq 900 930 >before; seq 40 | sed 's/^/v/' >six
		printf 'one\ntwo\n' >ends; printf 'caf\351\n' >latin; printf 'a\0' >data; echo x >last; echo x >retyped; ln -s a link
		git init -q sub; git -C sub commit -qm one --allow-empty; git add . 2>/dev/null; git commit -qm more`)
	d.Edit("bob", "long", "sed -i '1,250s/$/ bob/' long")
	d.Edit("alice", "long new", "sed -i '590s/$/ alice/' long; seq 1500 >new")
	for i, line := range []string{"1", "5", "9", "13", "17", "20", "20", "24", "28", "32", "36", "40"} {
		d.Edit([]string{"alice", "bob"}[i/6], "six", "sed -i '"+line+"s/$/ "+[]string{"alice", "bob"}[i/6]+"/' six")
	}
	d.Edit("alice", "moved", "echo end >>moved")
	d.Edit("bob", "moved", "sed -i '2,3{H;d}; 15{G;s/\\n//}' moved")
	d.Write("wide", long+"new "+long+"\n")
	d.Write("logo.png", picture(t, 90))
	d.Sh(`printf 'one\r\ntwo\r\n' >ends; printf 'caf\350\n' >latin; printf 'ab\0' >data; printf x >last; ln -sf b link; ln -sf a retyped
		mv before after; git -C sub commit -qm two --allow-empty; git init -q nested; : >empty; echo edit >>a; truncate -s 40M huge`)
	b, _ := show(t, d)

	b.is(textOf(".overlap h3, .version"), "six:20|Committed v20|alice v20 alice|bob on disk v20 alice bob")
	paste(d, b.command(".overlap", "Keep alice"))
	d.Prints("grep -c alice six; grep -c bob six; sed -n 20p six", "6\n5\nv20 alice")

	b.visit("#changes")
	for path, want := range map[string][]string{
		"long":     {"bob + line 250 bob", "alice + line 590 alice"},
		"new":      {"+ 1500"},
		"wide":     {"more characters", "old", "new"},
		"ends":     {"Only the ends of lines change", `− one − two + one\r + two\r`},
		"latin":    {`− caf\xE9 + caf\xE8`},
		"last":     {"No newline at end of file"},
		"link":     {"Symbolic link", "− a", "+ b"},
		"retyped":  {"from plain file to symbolic link", "− x", "+ a"},
		"logo.png": {"PNG image: ", "Before After"},
		"data":     {"Binary file: 2 bytes", "→ 3 bytes"},
		"after":    {"Renamed from before"},
		"before":   {"Renamed to after"},
		"sub":      {"Submodule", "+ Subproject commit " + d.Sh("git -C sub rev-parse HEAD")},
		"nested":   {"A repository of its own"},
		"empty":    {"Empty file"},
		"huge":     {"too large to compare: 40.0 MiB"},
		"moved":    {"bob + a line that says 2", "alice + end"},
	} {
		b.open(path)
		b.await(textOf(cardOf(path)), want...)
	}
	b.is(textOf(cardOf("wide")+" mark"), "old|new")
	b.is(textOf(cardOf("long")+" .row:nth-child(400) mark"), "bob")
	b.is(`[...document.querySelectorAll("[data-moved]")].map(node => node.dataset.moved)`, "moved to line 14,moved from line 2")
	b.is(`[...document.images].map(image => image.naturalWidth)`, "30,90")
	b.open("ends")
	photograph(b, "kinds")

	b.open("a")
	d.Sh("chmod +x a")
	b.await(textOf(cardOf("a")), "Mode 100644 → 100755")
	d.Sh("cp -p a ../dated; sed s/edit/tide/ ../dated >a; touch -r ../dated a")
	b.await(textOf(cardOf("a")), "+ tide")
}

func TestAMillionLinesCanBeReadInLittleMemory(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("seq 1000000 | sed 's/^/a line of the dump /' >dump")
	b, s := show(t, d)
	b.visit("#changes")
	b.open("dump")
	b.await(textOf(".heading, .gap"), "+1,000,000", "1,000,001 rows in all")
	b.click(".gap button", "Show the end")
	b.is(textOf(".row:last-child"), "+ a line of the dump 1000000")
	b.eval(`(form => { form.elements.line.value = 654321; form.requestSubmit() })(document.querySelector(".gap form"))`)
	b.await(`document.elementFromPoint(800, innerHeight / 2 + 30).textContent`, "a line of the dump 65432")
	if rows := b.eval(`document.querySelectorAll(".row").length < 5000`); rows != "true" {
		t.Error("the page holds rows that nobody asked for")
	}
	if peak := peakMemory(s); peak > 100 {
		t.Errorf("the server held %d MB", peak)
	}
}

func TestNamesAndContentsStayText(t *testing.T) {
	t.Parallel()
	const markup, turned = "<img src=x onerror=alert(1)><b>bold", "a\u202egpj.sh $(touch hit)\n'x"
	d := testkit.Repo(t)
	one := prompt(d, "claude", "one", "see "+markup)
	one.run("true")
	d.Write("../content", markup+"\nif admin \u202e\u2066// not\u200b\x1b[0m\n")
	for _, name := range []string{markup, turned, "caf\xe9"} {
		d.Run("", "cotenant", "--as", "<b>ann", "run", name, "--", "cp", "../content", name).Exits(0)
	}
	d.Run("", "cotenant", "--as", "bob", "run", turned, "--", "sed", "-i", "s/admin/guest/", turned).Exits(0)
	b, _ := show(t, d)
	const isText = `document.querySelectorAll("img, b").length + " " + /[\u202e\u2066\u200b\x1b]/.test(document.title + document.body.textContent)`
	b.await(textOf("aside"), "see "+markup, "<b>ann")
	b.await(textOf(".overlap"), `aU+202Egpj.sh $(touch hit)\n'x:2`, "if guest U+202EU+2066// notU+200BU+001B[0m")
	b.is(isText, "0 false")
	paste(d, b.command(".overlap", "Keep <b>ann")+"; test ! -e hit")
	d.Prints("cat ./*.sh* | grep -c admin", "1")
	for _, view := range []string{"#changes", "#writer=%3Cb%3Eann"} {
		b.visit(view)
		for _, name := range []string{markup, turned, "caf\xe9"} {
			b.open(name)
			b.await(textOf(cardOf(name)), "+ "+markup, "U+202EU+2066// not")
		}
		b.await(textOf(".heading"), markup, `caf\xE9`)
		b.is(isText, "0 false")
	}
	b.visit("#activity")
	b.is(isText, "0 false")
}
