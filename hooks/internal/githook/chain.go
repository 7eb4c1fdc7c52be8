package githook

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/shield"
)

// A chainedHook is somebody else's hook that ours runs.
type chainedHook struct {
	argv   []string
	script []byte
	env    []string
}

func (h *hook) chained() []chainedHook {
	var hooks []chainedHook
	if joined := os.Getenv(setup.ThenVariable); joined != "" { // our line at the top of their script; run the rest
		script, _ := os.ReadFile(joined)
		argv := []string{joined}
		if _, executable := shield.ReadHook(joined); !executable || !bytes.HasPrefix(script, []byte("#!")) || shield.IsHusky(filepath.Join(filepath.Dir(joined), "_")) {
			argv = []string{"sh", "-e", joined}
		}
		hooks = append(hooks, chainedHook{argv, script, []string{setup.JoinedVariable + "=" + joined}})
	} else if h.Script != "" {
		name := filepath.Join(filepath.Dir(h.Script), h.Event)
		for _, path := range shield.Chained(name) {
			script, runs := shield.ReadHook(path)
			// The framework that called us as its legacy hook must not be called again.
			if runs && (!strings.HasSuffix(h.Script, ".legacy") || !shield.IsFramework(script)) {
				hooks = append(hooks, chainedHook{argv: h.argvFor(path, name, script), script: script})
			}
		}
	}
	return append(hooks, h.largeFileStorage(hooks)...)
}

// argvFor runs a script that looks at its own name under the name it had.
func (h *hook) argvFor(path, name string, script []byte) []string {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(script, []byte(word)) })
	}
	first, _, _ := bytes.Cut(script, []byte("\n"))
	interpreter, found := bytes.CutPrefix(first, []byte("#!"))
	switch {
	case !found && !lines.IsBinary(script):
		return []string{"sh", "-c", ". " + text.ScriptQuote(path), name}
	case setup.IsShellScript(script) && has("basename", "${0##", "case $0", `case "$0"`, "husky", `/h"`) && !has("BASH_SOURCE", "readlink", "realpath", "lefthook"):
		return append(strings.Fields(string(interpreter)), "-c", ". "+text.ScriptQuote(path), name)
	case h.w.Repo != nil && setup.Manager(script) == "" && has("basename", "argv", "$0", "${0", "PROGRAM_NAME", "os.Args"):
		return []string{setup.UnderOwnName(h.w.Repo, path, name)}
	}
	return []string{path}
}

// largeFileStorage stands in for git-lfs's pre-push hook, which it cannot install
// once ours is there. Without it a push would leave the large files behind.
func (h *hook) largeFileStorage(others []chainedHook) []chainedHook {
	if h.Event != "pre-push" || h.Script == "" || h.w.Repo == nil || !disk.IsDir(filepath.Join(h.w.Repo.CommonDir, "lfs", "objects")) ||
		slices.ContainsFunc(others, func(c chainedHook) bool { return bytes.Contains(c.script, []byte("lfs")) }) {
		return nil
	}
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return nil
	}
	return []chainedHook{{argv: []string{"git", "lfs", "pre-push"}}}
}

func (h *hook) runChained(ctx context.Context, hooks []chainedHook, env []string) error {
	for _, other := range hooks {
		argv := slices.Concat(other.argv, h.Args)
		if runtime.GOOS == "windows" { // it starts only programs; git's shell, which is on a hook's PATH, reads a script's first line
			argv = append([]string{"sh", "-c", `"$@"`, "sh", filepath.ToSlash(argv[0])}, argv[1:]...)
		}
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = git.Environment(slices.Concat([]string{setup.ThenVariable}, env, other.env)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(h.input), h.Output, h.w.Console.Messages
		if err := proc.Wrap(ctx, cmd); err != nil {
			if cmd.Process == nil {
				return err
			}
			h.explainStrandedFramework(other)
			return failure.New(failure.From(err).Code, "%w", failure.ErrReported)
		}
	}
	return nil
}

// explainStrandedFramework gives the way out that the framework's own uninstall misses, as it does not find its script behind ours.
func (h *hook) explainStrandedFramework(failed chainedHook) {
	if h.w.Repo != nil && bytes.Contains(failed.script, []byte("hook-impl")) && !disk.Exists(h.w.Repo.Abs(".pre-commit-config.yaml")) && !disk.Exists(h.w.Repo.Abs("prek.toml")) {
		h.w.Console.Note("to stop using the framework: cotenant uninstall && pre-commit uninstall && cotenant install")
	}
}
