package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

const module = "github.com/cotenant/cotenant/"

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.Command("go", args...)
	command.Dir = testkit.ProjectRoot()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// areaOf returns the area of an import path: a top-level folder, or a folder of internal.
func areaOf(pkg string) string {
	folders := strings.Split(strings.TrimPrefix(pkg, module), "/")
	if folders[0] == "internal" {
		return "internal/" + folders[1]
	}
	return folders[0]
}

// The table of areas on the architecture page is the order that imports must follow.
func TestAreasImportOnlyThoseBelowThem(t *testing.T) {
	t.Parallel()
	page := projectFile(t, "docs/architecture.md")
	rank := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `([a-z/]+)/` \\|").FindAllStringSubmatch(page, -1) {
		rank[cell[1]] = row + 1
	}
	for line := range strings.Lines(goCommand(t, "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./commands")) {
		if !strings.HasPrefix(line, module) {
			continue
		}
		ours := slices.DeleteFunc(strings.Fields(line), func(pkg string) bool { return !strings.HasPrefix(pkg, module) })
		pkg, area := ours[0], areaOf(ours[0])
		if rank[area] == 0 {
			t.Errorf("docs/architecture.md has no row for the area %s/", area)
		} else if pkg != module+area && !strings.Contains(page, "`"+path.Base(pkg)+"`") {
			t.Errorf("docs/architecture.md does not name the package %s", pkg)
		}
		for _, imported := range ours[1:] {
			if rank[areaOf(imported)] < rank[area] {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

func TestProgramThatFollowsTheDocsCompiles(t *testing.T) {
	t.Parallel()
	goCommand(t, "build", "-o", os.DevNull, "./e2e/testdata/documented")

	// A name that a doc or an example starts to show must join the program.
	program := projectFile(t, "e2e/testdata/documented/main.go")
	pages, _ := filepath.Glob(filepath.Join(testkit.ProjectRoot(), "docs", "*.md"))
	examples, _ := filepath.Glob(filepath.Join(testkit.ProjectRoot(), "*", "example*_test.go"))
	publicName := regexp.MustCompile(`\b(backup|commands|hooks|lockfile|provenance|refusal|staging)\.[A-Z]\w*`)
	for _, file := range slices.Concat(pages, examples) {
		for _, name := range publicName.FindAllString((&testkit.Dir{T: t}).Read(file), -1) {
			if !strings.Contains(program, name) {
				t.Errorf("%s shows %s, which testdata/documented does not use", file, name)
			}
		}
	}
}

// Each pattern may match only in its home. Tests and benchmarks are free to use any.
func TestEachJobHasOneHome(t *testing.T) {
	t.Parallel()
	homes := map[string]string{
		`"merge-(file|tree)", "--`:              `^internal/(content/merge/|system/git/merge\.go)`,
		`\.Git\(`:                               `^(internal|hooks|provenance|(staging|backup|commands)/internal)/`,
		`internal/(workspace|tree/landing)"`:    `^(internal|hooks|provenance|staging|backup|commands/internal)/`,
		`(?m)^\t\*?workspace\.Workspace( //|$)`: `^$`,
	}
	for _, agent := range agents.All {
		homes[`(?i)`+agent.Name] = `^internal/workspace/agents/` + agent.Name + `\.go$`
	}
	notAboutAnAgent := regexp.MustCompile(`(?m)^var All = .*$|no cursor`)
	err := fs.WalkDir(os.DirFS(testkit.ProjectRoot()), ".", func(name string, _ fs.DirEntry, err error) error {
		forTests := strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "bench/") || strings.HasPrefix(name, "e2e/")
		if err != nil || !strings.HasSuffix(name, ".go") || forTests {
			return err
		}
		source := notAboutAnAgent.ReplaceAllString(projectFile(t, name), "")
		for pattern, home := range homes {
			if found := regexp.MustCompile(pattern).FindString(source); found != "" && !regexp.MustCompile(home).MatchString(name) {
				t.Errorf("%s holds %q", name, found)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
