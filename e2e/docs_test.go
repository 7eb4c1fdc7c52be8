package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	return (&testkit.Dir{T: t, Path: testkit.ProjectRoot()}).Read(path)
}

func TestDocsCommandReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	if testkit.Sandbox(t).Sh("cotenant manual --markdown")+"\n" != projectFile(t, "docs/commands.md") {
		t.Fatal("docs/commands.md is out of date: go run . manual --markdown >docs/commands.md")
	}
}

// The reference is made from the help, so this runs every command's example, in order, in one repository.
func TestDocsEveryExampleWorks(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.Write("notes.txt", "one\n")
	d = d.As("alice")
	reference := projectFile(t, "docs/commands.md")
	examples := testkit.CodeBlocks(reference, "sh")
	if commands := strings.Count(reference, "\n## "); len(examples) != commands || commands < 30 {
		t.Fatalf("%d examples for %d commands", len(examples), commands)
	}
	for _, example := range examples {
		if strings.Contains(example, "purge") { // which only the person may
			example = "COTENANT_WRITER= " + example
		}
		if strings.HasPrefix(example, "cotenant branch") { // or the branch would take the commit of notes.txt away with it
			example = "cotenant push; " + example
		}
		if !strings.HasPrefix(example, "cotenant ui") { // which runs until it is stopped, and has its own tests
			d.Sh(example)
		}
	}
}

func TestDocsConfigurationExampleParses(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", testkit.CodeBlocks(projectFile(t, "docs/configuration.md"), "toml")[0])
	d.Write("log.md", "entry\n")
	d.Try("echo other | cotenant write --take log.md").Exits(3).Says("ledger")
}

func TestDocsNameOnlyRealCommandsAndPages(t *testing.T) {
	t.Parallel()
	reference := projectFile(t, "docs/commands.md")
	pages, _ := filepath.Glob(filepath.Join(testkit.ProjectRoot(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(testkit.ProjectRoot(), "README.md")) {
		content := (&testkit.Dir{T: t}).Read(page)
		for _, match := range regexp.MustCompile("(?m)(?:`|^\\$? ?)cotenant ([a-z]+)([^`\n]*)").FindAllStringSubmatch(content, -1) {
			if !strings.HasPrefix(match[0], "cotenant") && !strings.Contains(reference, "\n## "+match[1]+"\n") {
				t.Errorf("%s: no such command: %s", page, match[0])
			}
			own, _, _ := strings.Cut(match[2], " -- ")
			own, _, _ = strings.Cut(own, " # ")
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(own, -1) {
				if !strings.Contains(reference, "`"+flag) {
					t.Errorf("%s: no such flag: %s", page, match[0])
				}
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[)#]`).FindAllStringSubmatch(content, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestDocsManPageIsValid(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "mandoc")
	testkit.Sandbox(t).Try("cotenant manual >page && mandoc -T lint -W error page && cat page").Exits(0).Says("preflight", "EXIT STATUS")
}

func TestCompletionInEachShell(t *testing.T) {
	t.Parallel()
	for shell, script := range map[string]string{
		"bash": `. <(cotenant completion bash); COMP_WORDS=(cotenant commit --mi); COMP_CWORD=2; _cotenant; echo "${COMPREPLY[@]}"`,
		"zsh":  `compdef() { :; }; compadd() { print -l -- $@; }; . <(cotenant completion zsh); words=(cotenant commit --mi) CURRENT=3 PREFIX=--mi; _cotenant`,
		"fish": `cotenant completion fish | source; complete -C 'cotenant commit --mi'`,
	} {
		t.Run(shell, func(t *testing.T) {
			testkit.Need(t, shell)
			if result := testkit.Sandbox(t).Run("", shell, "-c", script).Exits(0).Says("--mine"); result.Stderr != "" {
				t.Fatal(result)
			}
		})
	}
}
