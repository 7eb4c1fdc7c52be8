package private

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	paths := newRewriter("/src/app", "/private")
	for text, want := range map[string]string{
		"/src/app":                       "/private",
		"/src/app/bin:/usr/bin:/src/app": "/private/bin:/usr/bin:/private",
		"#!/src/app/.venv/bin/python":    "#!/private/.venv/bin/python",
		`cd "/src/app" && cc -I/src/app`: `cd "/private" && cc -I/private`,
		"${A:-/src/app/a} ${B-/src/app}": "${A:-/private/a} ${B-/private}",
		"sort -o/src/app/a x-o/src/app":  "sort -o/private/a x-o/src/app",
		"file:///src/app":                "file:///private",
		"/src/app2 /src/app.git":         "/src/app2 /src/app.git",
		"/usr/src/app ./src/app":         "/usr/src/app ./src/app",
	} {
		if got := paths.rewrite(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestARootWithASpaceIsFoundInAURL(t *testing.T) {
	got := newRewriter("/my src/app", "/the cache/app").rewrite(`{"url": "file:///my%20src/app"} /my src/app/x`)
	if want := `{"url": "file:///the%20cache/app"} /the cache/app/x`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAShortRootIsRewrittenOnlyInSettings(t *testing.T) {
	paths := newRewriter("/app", "/private")
	for file, want := range map[string]bool{
		".env": true, "go.work": true, ".venv/bin/pytest": true, "node_modules/.bin/vite": true,
		"node_modules/.modules.yaml": true, ".venv/lib/python3.12/site-packages/_pkg.pth": true,
		".venv/lib/python3.12/site-packages/__editable___pkg_finder.py":      true,
		".venv/lib/python3.12/site-packages/pkg-1.dist-info/direct_url.json": true,
		".venv/lib/python3.12/site-packages/flask/cli.py":                    false,
		"node_modules/next/dist/build/index.js":                              false, "node_modules/next/package.json": false, "routes.gen.ts": false,
	} {
		if got := strings.Contains(string(paths.rewriteFile(file, []byte(`x = "/app/y"`))), "/private/y"); got != want {
			t.Errorf("%s: rewritten is %v, want %v", file, got, want)
		}
	}
}

func TestAShortRootInTrackedCodeIsRewrittenWhereItLeadsToSomething(t *testing.T) {
	paths := newRewriter("/app", "/private")
	paths.roots[0] = t.TempDir() // stands for /app on disk
	if err := os.Mkdir(filepath.Join(paths.roots[0], "data"), 0o777); err != nil {
		t.Fatal(err)
	}
	got := string(paths.rewriteTracked("main.py", []byte(`open("/app/data/x"); route("/app/login"); route("/app")`)))
	if want := `open("/private/data/x"); route("/app/login"); route("/app")`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatOnlyLooksLikeTheRootStays(t *testing.T) {
	paths := newRewriter("/app", "/private")
	for file, content := range map[string]string{
		".gitignore": "/app/assets/builds", "web/.prettierignore": "/app/", ".gitattributes": "/app/*.bin binary",
		".git/info/sparse-checkout": "/app/", "views/index.html": `<a href="/app/login">`,
		"tsconfig.json": `"@/app/*": ["**/app/*", "<rootDir>/app"]`,
		"build.sh":      `cp ${top}/app/a $(pwd)/app "$top"/app/b "$(pwd)"/app`,
	} {
		if got := string(paths.rewriteTracked(file, []byte(content))); got != content {
			t.Errorf("%s: got %s", file, got)
		}
	}
	const script = `cat "/app/a" ["/app"] >/app/b`
	if got := string(paths.rewriteTracked("run.sh", []byte(script))); got != strings.ReplaceAll(script, "/app", "/private") {
		t.Errorf("got %s", got)
	}
}

func TestYarnsMapNamesTheGlobalCacheByItsRealPath(t *testing.T) {
	paths := newRewriter("/home/u/app", "/home/u/.cache/1/home/u/app")
	for text, want := range map[string]string{
		`"../.yarn/cache/a.zip/node_modules/a/",\`:           `"../../../../../.yarn/cache/a.zip/node_modules/a/",\`,
		`"./.yarn/__virtual__/a-virtual-1/2/.yarn/a.zip/a/"`: `"./.yarn/__virtual__/a-virtual-1/6/.yarn/a.zip/a/"`,
		`"./.yarn/__virtual__/a-virtual-1/1/packages/a/"`:    `"./.yarn/__virtual__/a-virtual-1/1/packages/a/"`,
		`"./packages/a/", "../app/b/", startsWith("../")`:    `"./packages/a/", "../app/b/", startsWith("../")`,
	} {
		if got := string(paths.rewriteFile(".pnp.cjs", []byte(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
