//go:build bench && unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A lab is a directory of generated repositories, with a private home.
type lab struct {
	top    string
	env    []string
	serial int
	large  func() string
}

func newLab(top string) *lab {
	l := &lab{top: top, env: []string{"HOME=" + top, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "CC_SAFETY_NET_NO_UPDATE_CHECK=1"}}
	l.sh(top, `git config --global user.name Bench && git config --global user.email bench@example.com &&
		git config --global init.defaultBranch main && git config --global gc.auto 0 && git config --global maintenance.auto false`)
	l.large = sync.OnceValue(func() string { return l.repository(*files, 5000) })
	return l
}

func (l *lab) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, l.env
	return cmd
}

func (l *lab) sh(dir, script string) string {
	out, err := l.command(dir, "sh", "-ec", script).CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", script, err, out))
	}
	return strings.TrimSpace(string(out))
}

func file(n int) string { return fmt.Sprintf("pkg%d/sub%d/file%d.txt", n/1000, n/50%20, n) }

// repository makes one commit of all files, then commits that each change three.
func (l *lab) repository(files, commits int) string {
	l.serial++
	dir := filepath.Join(l.top, fmt.Sprint("repo", l.serial))
	l.sh(l.top, "git init -q "+dir)
	importer := l.command(dir, "git", "fast-import", "--quiet")
	pipe, err := importer.StdinPipe()
	check(errors.Join(err, importer.Start()))
	stream, random := bufio.NewWriter(pipe), rand.New(rand.NewPCG(1, 1))
	put := func(n, version int) {
		content := strings.Repeat(fmt.Sprintf("a line of file %d\n", n), 20) + fmt.Sprintln("version", version)
		fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", file(n), len(content), content)
	}
	for commit := range commits {
		fmt.Fprintf(stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata 6\nchange\n", 1_700_000_000+commit)
		for n := 0; commit == 0 && n < files; n++ {
			put(n, 0)
		}
		for range 3 {
			put(random.IntN(files), commit)
		}
	}
	check(errors.Join(stream.Flush(), pipe.Close(), importer.Wait()))
	// Files written in the same second as the index would be re-read by every git command.
	l.sh(dir, "git reset -q --hard && sleep 1.1 && git update-index -q --really-refresh && git status --short && sync")
	return dir
}
