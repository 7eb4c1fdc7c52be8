package effects

import (
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func describe(effect Effect) string {
	switch effect := effect.(type) {
	case Read:
		return "read " + effect.File
	case Write:
		return []string{"touch ", "append ", "edit ", "overwrite "}[effect.How] + effect.File
	case Remove:
		return "remove " + effect.File
	case Move:
		return "move " + effect.From + " " + effect.To
	case Destroy:
		return "destroy " + strings.Join(effect.Files, " ")
	case Git:
		return "git " + effect.Verb
	case Cotenant:
		return "cotenant " + effect.Verb
	case NewRepository:
		return "repository " + effect.Dir
	}
	return "opaque"
}

func TestOf(t *testing.T) {
	d := testkit.Repo(t)
	d.Sh("mkdir dir; touch dir/x.o; ln -s ../dir .git/link; git config alias.nuke 'reset --hard'; git config alias.scrub '!rm a'")
	for script, want := range map[string]string{
		"ls; git status":                 "",
		"cat a; cat b >/dev/null":        "read a, overwrite /dev/null",
		"echo x >a; echo y >>b; touch c": "overwrite a, append b, touch c",
		"cd dir && sed -i s/a/b/ f":      "edit dir/f",
		"jq . a >tmp && mv tmp a":        "overwrite tmp, move tmp a, edit a",
		"cp a dir; rm b dir":             "overwrite dir/a, remove b",
		`rm "$UNSET"; make`:              "opaque, opaque",
		"find dir -name '*.o' -delete":   "destroy dir/x.o, opaque",
		"git mv a c":                     "git mv, move a c, overwrite c",
		"git nuke; git scrub":            "git nuke, git reset, git scrub, remove a",
		"ln -sfn a .git/link":            "remove .git/link",
		"ln -sf a .git/link":             "overwrite .git/link/a",
		"git init new":                   "repository new",
		"cotenant -C dir read f":         "cotenant read, read dir/f",
	} {
		var got []string
		for _, effect := range Of(t.Context(), script, d.Path).Effects {
			got = append(got, strings.ReplaceAll(describe(effect), d.Path+"/", ""))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
	d.Prints("git status --short; ls .git/cotenant 2>/dev/null || true", "?? dir/")
}
