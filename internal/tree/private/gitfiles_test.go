package private

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHooksThatAddToOneGitFileAtOnceAllKeepTheirLines(t *testing.T) {
	dir := t.TempDir()
	name, before := filepath.Join(dir, "hooks.log"), gitFiles{"hooks.log": []byte("old\n")}
	if err := os.WriteFile(name, before["hooks.log"], 0o666); err != nil {
		t.Fatal(err)
	}
	for _, after := range []string{"old\nran\n", "old\nran\n", "old\nfailed\n"} {
		edit := gitFileEdit{name: "hooks.log", before: before, after: gitFiles{"hooks.log": []byte(after)}}
		if err := edit.makeIn(dir); err != nil {
			t.Error(err)
		}
	}
	rewrite := gitFileEdit{name: "hooks.log", before: before, after: gitFiles{"hooks.log": []byte("new\n")}}
	if rewrite.makeIn(dir) == nil {
		t.Error("a rewrite of the older content passed")
	}
	if got, _ := os.ReadFile(name); string(got) != "old\nran\nran\nfailed\n" {
		t.Errorf("got %q", got)
	}
}
