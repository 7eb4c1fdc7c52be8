package staging_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/staging"
)

func TestAReviewStartsNoPackageManager(t *testing.T) {
	d := testkit.Repo(t)
	d.Write("../bin/npm", "#!/bin/sh\ntouch "+d.Path+"/../ran\nexit 1\n")
	t.Setenv("PATH", filepath.Join(d.Path, "../bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", filepath.Join(d.Path, "../home"))
	contents := func(names ...string) (manifest, lock string) {
		var wanted, locked string
		for _, name := range names {
			wanted += fmt.Sprintf("    %q: \"1.0.0\",\n", name)
			locked += fmt.Sprintf("    \"node_modules/%s\": {\"version\": \"1.0.0\"},\n", name)
		}
		dependencies := "{\n  \"dependencies\": {\n" + wanted + "    \"z\": \"1.0.0\"\n  }\n}"
		return dependencies + "\n", "{\n  \"lockfileVersion\": 3,\n  \"packages\": {\n" + locked + "    \"\": " + dependencies + "\n  }\n}\n"
	}
	manifest, lock := contents()
	d.Write("package.json", manifest)
	d.Write("package-lock.json", lock)
	d.Sh("git add .; git commit -qm packages")
	for i, writer := range []string{"ann", "bob"} {
		manifest, lock = contents([]string{"left", "right"}[:i+1]...)
		inprocess.Edit(d, writer, "package.json", manifest)
		inprocess.Edit(d, writer, "package-lock.json", lock)
	}

	var notes strings.Builder
	caller := staging.Caller{Dir: d.Path, Messages: &notes}
	review, err := staging.ReviewWork(t.Context(), caller, "bob", true)
	inprocess.Must(t, err)
	defer review.Close()
	if len(review.Files) != 1 || review.Files[0].Path != "package.json" || !strings.Contains(notes.String(), "package-lock.json is not shown") {
		t.Errorf("%d files, and the notes: %s", len(review.Files), &notes)
	}
	d.Sh("test ! -e ../ran")
	_, err = staging.Diff(t.Context(), caller, staging.DiffOptions{Writer: "bob"})
	inprocess.Must(t, err)
	d.Sh("test -e ../ran")
}
