package private

import "testing"

func TestRewrite(t *testing.T) {
	paths := newRewriter("/src/app", "/private")
	for text, want := range map[string]string{
		"/src/app":                       "/private",
		"/src/app/bin:/usr/bin:/src/app": "/private/bin:/usr/bin:/private",
		"#!/src/app/.venv/bin/python":    "#!/private/.venv/bin/python",
		`cd "/src/app" && cc -I/src/app`: `cd "/private" && cc -I/private`,
		"file:///src/app":                "file:///private",
		"/src/app2 /src/app.git":         "/src/app2 /src/app.git",
		"/usr/src/app ./src/app":         "/usr/src/app ./src/app",
	} {
		if got := paths.rewrite(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
