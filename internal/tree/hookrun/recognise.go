package hookrun

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// The marks by which cotenant knows what it has installed.
const (
	// ShimMark is the second line of a shim: a hook script that only starts cotenant.
	ShimMark = "# cotenant hook shim, version 1. Remove it with: cotenant uninstall"
	// JoinMark ends a line that cotenant has added to somebody else's file.
	JoinMark = "# added by cotenant install"
	// LefthookRCPath is the file, below the git directory, through which lefthook's scripts start cotenant.
	LefthookRCPath = "/cotenant/hooks/lefthook.rc"
)

// IsShim reports whether a hook script is cotenant's own.
func IsShim(script []byte) bool { return bytes.HasPrefix(script, []byte("#!/bin/sh\n"+ShimMark+"\n")) }

// IsJoined reports whether somebody else's script starts by running cotenant's.
func IsJoined(script []byte) bool { return mentions(script, JoinMark, LefthookRCPath) }

// IsFramework reports whether a hook script or command runs pre-commit or prek.
func IsFramework(script []byte) bool {
	return mentions(script, "hook-impl", "pre-commit run", "pre_commit", "prek run")
}

// IsLefthook reports whether lefthook wrote a hook script.
func IsLefthook(script []byte) bool { return mentions(script, "call_lefthook") }

// IsLargeFileStorage reports whether a script uploads git-lfs's files before a push.
func IsLargeFileStorage(script []byte) bool { return mentions(script, "git lfs pre-push") }

// IsShellScript reports whether a script's first line names a POSIX-like shell.
func IsShellScript(script []byte) bool {
	return slices.ContainsFunc(interpreterOf(script), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(word))
	})
}

// interpreterOf returns the words that follow #! on a script's first line.
func interpreterOf(script []byte) []string {
	first, _, _ := bytes.Cut(script, []byte("\n"))
	if words, found := bytes.CutPrefix(first, []byte("#!")); found {
		return strings.Fields(string(words))
	}
	return nil
}

// Manager names the hook manager that wrote a script, or returns "".
func Manager(script []byte) string {
	switch {
	case IsShim(script):
		return ""
	case mentions(script, "hook-impl"):
		return "the pre-commit framework"
	case IsLefthook(script):
		return "lefthook"
	}
	return ""
}

func mentions(script []byte, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(script, []byte(sign)) })
}
