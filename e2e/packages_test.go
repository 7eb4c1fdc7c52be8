package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/agents"
	"github.com/cotenant/cotenant/internal/testkit"
)

var addExports = flag.Bool("add-exports", false, "add newly exported names to testdata/exports.txt")

const module = "github.com/cotenant/cotenant/"

func TestPackagesImportOnlyThoseBelowThem(t *testing.T) {
	t.Parallel()
	rank := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(projectFile(t, "docs/architecture.md"), -1) {
		for name := range strings.SplitSeq(strings.ReplaceAll(cell[1], "`", ""), ", ") {
			rank[path.Base(name)] = row + 1
		}
	}
	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./commands")
	list.Dir = testkit.ProjectRoot()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	rankOf := func(pkg string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(pkg, module), "internal/"), "/")
		return rank[top]
	}
	for line := range strings.Lines(string(out)) {
		ours := slices.DeleteFunc(strings.Fields(line), func(pkg string) bool { return !strings.HasPrefix(pkg, module) })
		for _, imported := range ours {
			if rankOf(imported) == 0 {
				t.Errorf("docs/architecture.md does not list %s", imported)
			} else if rankOf(imported) < rankOf(ours[0]) {
				t.Errorf("%s imports %s, which is above it", ours[0], imported)
			}
		}
	}
}

// What a top-level package exports is public for good, so a name may be added on purpose and never changed.
func TestExportsAreDeliberateAndStay(t *testing.T) {
	t.Parallel()
	const listing = "testdata/exports.txt"
	promised := slices.Collect(strings.Lines(projectFile(t, "e2e/"+listing)))
	var present []string
	for _, pkg := range []string{"backup", "commands", "hooks", "lockfile", "provenance", "refusal", "staging"} {
		present = append(present, exportsOf(t, pkg)...)
	}
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("removed or changed: %s", line)
		}
	}
	if *addExports && !t.Failed() {
		slices.Sort(present)
		if err := os.WriteFile(listing, []byte(strings.Join(present, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range present {
		if !slices.Contains(promised, line) {
			t.Errorf("newly exported; if that is meant, run this test with -args -add-exports: %s", line)
		}
	}
}

// exportsOf lists a package's exported declarations and fields, one to a line.
func exportsOf(t *testing.T, pkg string) []string {
	var exports []string
	files := token.NewFileSet()
	add := func(owner string, node ast.Node) {
		var spelled strings.Builder
		if err := printer.Fprint(&spelled, files, node); err != nil {
			t.Fatal(err)
		}
		exports = append(exports, fmt.Sprintln(pkg, strings.Join(strings.Fields(owner+" "+spelled.String()), " ")))
	}
	names, _ := filepath.Glob(filepath.Join(testkit.ProjectRoot(), pkg, "*.go"))
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool { return visitExport(node, add) })
	}
	return exports
}

// visitExport reports whether node may hold further declarations.
func visitExport(node ast.Node, add func(owner string, node ast.Node)) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Body = nil; node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")) {
			add("", node)
		}
	case *ast.ValueSpec:
		if _, literal := node.Values[0].(*ast.BasicLit); !literal {
			node.Values = nil
		}
		add("value", node)
	case *ast.TypeSpec:
		structure, hasFields := node.Type.(*ast.StructType)
		if hasFields {
			node.Type = ast.NewIdent("struct")
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					add("field "+node.Name.Name+"."+name.Name+" "+cmp.Or(field.Tag, &ast.BasicLit{}).Value, field.Type)
				}
			}
		}
		add("type", node)
	default:
		return true
	}
	return false
}

// Each pattern may match only in its home. Tests and benchmarks are free to use any.
func TestEachJobHasOneHome(t *testing.T) {
	t.Parallel()
	homes := map[string]string{
		`"merge-(file|tree)", "--`:              `^internal/(merge/|git/merge\.go)`,
		`\.Git\(`:                               `^(internal|hooks|provenance)/`,
		`internal/(workspace|landing)"`:         `^(internal|hooks|provenance|staging)/`,
		`(?m)^\t\*?workspace\.Workspace( //|$)`: `^$`,
	}
	for _, agent := range agents.All {
		homes[`(?i)`+agent.Name] = `^internal/agents/` + agent.Name + `\.go$`
	}
	notAboutAnAgent := regexp.MustCompile(`(?m)^var All = .*$|no cursor`)
	err := fs.WalkDir(os.DirFS(testkit.ProjectRoot()), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "bench/") {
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
