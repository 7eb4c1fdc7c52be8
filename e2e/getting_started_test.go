package e2e

import (
	"runtime"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestShippingAReleaseArchiveRunsTheDemoAndGettingStarted(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash", "tar", "sha256sum", "perl")
	d := builder(t)
	d.Run("", "VERSION=v1.2.3", testkit.ProjectRoot()+"/scripts/release", "dist", runtime.GOOS+"/"+runtime.GOARCH).Exits(0)
	d.Sh("(cd dist && sha256sum -c checksums.txt) && tar -xzf dist/*.tar.gz && mv cotenant_* unpacked && test -s unpacked/cotenant.1")
	d.Prints("unpacked/cotenant --version", "cotenant v1.2.3")
	wantDemo(d.Try("unpacked/demo"))
	path := d.Sh(`echo "$PWD/unpacked:$PATH"`)
	for _, page := range []string{"getting-started", "recipes"} {
		d.Sh("mkdir " + page)
		reader := d.In(page).With("PATH="+path, "GIT_AUTHOR_NAME=Your Name")
		testkit.FollowTranscript(t, d.Read("unpacked/docs/"+page+".md"), func(script string) string {
			return reader.Run("", "sh", "-c", script).Stdout
		})
	}
}
