package weave_test

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/content/lines"
)

var goSource = language{
	path: "source.go", ordered: true, facts: goFacts,
	start: func(g *sourceGame) string { return standardFiles()[g.IntN(len(standardFiles()))] },
	edits: []func(*sourceGame, string) string{
		addStatement, addStatement, changeStatement, changeStatement, deleteStatement, moveStatement,
		addFunction, deleteFunction, moveFunction, addImport, reformatGo, reformatGo,
	},
	intrusions: []func(*sourceGame, string) string{
		func(g *sourceGame, _ string) string { return changeStatement(g, anybody) },
		func(g *sourceGame, _ string) string { return addStatement(g, anybody) },
	},
}

// anybody stands for a writer that looks for the work of others.
const anybody = ""

// standardFiles are the standard library's files that have a few functions and a block of imports.
var standardFiles = sync.OnceValue(func() (files []string) {
	root, _ := exec.Command("go", "env", "GOROOT").Output() // a test built with -trimpath does not know it
	for _, dir := range []string{"bufio", "encoding/json", "flag", "go/ast", "io", "log/slog", "net/http", "net/url", "os/exec", "path/filepath", "sort", "strings", "text/template"} {
		names, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", dir, "*.go"))
		for _, name := range names {
			content, _ := os.ReadFile(name)
			if len(content) < 9000 && bytes.Count(content, []byte("\nfunc ")) >= 4 && bytes.Contains(content, []byte("\nimport (\n")) {
				files = append(files, string(content))
			}
		}
	}
	return files
})

// A lineRange is some lines of a content, counted from 0.
type lineRange struct{ start, end int }

type function struct {
	name string
	lineRange
	// statements have lines of their own, at any depth.
	statements []lineRange
}

type goFile struct {
	texts     []string
	functions []function
}

func parseGo(content string) (goFile, error) {
	positions, file := token.NewFileSet(), goFile{texts: lines.Split([]byte(content))}
	parsed, err := parser.ParseFile(positions, "", content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return file, err
	}
	span := func(n ast.Node) lineRange {
		return lineRange{positions.Position(n.Pos()).Line - 1, positions.Position(n.End()).Line}
	}
	for _, declaration := range parsed.Decls {
		found, ok := declaration.(*ast.FuncDecl)
		if !ok || found.Body == nil {
			continue
		}
		f := function{name: found.Name.Name, lineRange: span(found)}
		if found.Recv != nil {
			f.name = types.ExprString(found.Recv.List[0].Type) + "." + f.name
		}
		if f.name = strings.ReplaceAll(f.name, " ", ""); found.Doc != nil {
			f.start = span(found.Doc).start
		}
		ast.Inspect(found.Body, func(n ast.Node) bool {
			block, ok := n.(*ast.BlockStmt)
			for i := 0; ok && i < len(block.List); i++ {
				switch block.List[i].(type) {
				case *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
				default:
					if at := span(block.List[i]); at.start > span(block).start && at.end < span(block).end {
						f.statements = append(f.statements, at)
					}
				}
			}
			return true
		})
		file.functions = append(file.functions, f)
	}
	return file, nil
}

func goFacts(content string) (facts []string, err error) {
	file, err := parseGo(content)
	for i, text := range file.texts {
		owner := "top"
		for _, f := range file.functions {
			if f.start <= i && i < f.end {
				owner = f.name
			}
		}
		if !lines.IsBlank(text) {
			facts = append(facts, owner+" "+strings.Join(strings.Fields(text), ""))
		}
	}
	return facts, err
}

func (f goFile) replacing(at lineRange, texts ...string) string {
	return strings.Join(slices.Replace(slices.Clone(f.texts), at.start, at.end, texts...), "")
}

// moving puts some lines before the line to.
func (f goFile) moving(from lineRange, to int, block []string) string {
	if to >= from.start && to <= from.end {
		return ""
	}
	texts := slices.Delete(slices.Clone(f.texts), from.start, from.end)
	if to > from.start {
		to -= from.end - from.start
	}
	return strings.Join(slices.Insert(texts, to, block...), "")
}

// newBlockAt reports whether a line lies in a function or a block that another writer has not committed.
func (g *sourceGame) newBlockAt(file goFile, f function, at lineRange, writer string) bool {
	parents := lines.Parents(file.texts)
	for line := parents[at.start]; line >= 0; line = parents[line] {
		if g.othersTouched(writer, f.name+" "+strings.Join(strings.Fields(file.texts[line]), "")) {
			return true
		}
	}
	return false
}

// pickStatement finds one that is not in another's block. For anybody it finds one that is new.
func (g *sourceGame) pickStatement(writer string) (file goFile, f function, at lineRange, found bool) {
	file, _ = parseGo(g.tree.disk())
	for try := 0; try < 50 && len(file.functions) > 0; try++ {
		// Writers crowd into the first functions, so that they meet.
		if f = file.functions[g.IntN(1+g.IntN(len(file.functions)))]; len(f.statements) == 0 {
			continue
		}
		at = f.statements[g.IntN(len(f.statements))]
		if writer == anybody && strings.Contains(file.texts[at.start], "new") || writer != anybody && !g.newBlockAt(file, f, at, writer) {
			return file, f, at, true
		}
	}
	return file, f, at, false
}

// sloppily returns a statement as a writer would type it before gofmt has run.
func (g *sourceGame) sloppily(indent string) string {
	name := g.name()
	return indent + []string{name + " := compute(1, 2)\n", name + ":=compute( 1,2 )\n", "record(" + name + ")\n"}[g.IntN(3)]
}

func addStatement(g *sourceGame, writer string) string {
	file, _, at, found := g.pickStatement(writer)
	if !found {
		return ""
	}
	indent, place := lines.Indent(file.texts[at.start]), []int{at.start, at.end}[g.IntN(2)]
	added := g.sloppily(indent)
	if g.IntN(3) == 0 {
		added = indent + "if " + g.name() + "!=nil {\n" + g.sloppily(indent+"\t") + indent + "\treturn\n" + indent + "}\n"
	}
	return file.replacing(lineRange{place, place}, added)
}

func changeStatement(g *sourceGame, writer string) string {
	file, _, at, found := g.pickStatement(writer)
	if !found || at.end-at.start > 1 {
		return ""
	}
	return file.replacing(at, g.sloppily(lines.Indent(file.texts[at.start])))
}

// holdsOthersWork reports whether another writer has changed a function in which a statement has several lines.
func (g *sourceGame) holdsOthersWork(f function, at lineRange, writer string) bool {
	return at.end-at.start > 1 && (g.othersTouched(writer, f.name+" ") || slices.ContainsFunc(g.deeds, func(d deed) bool { return d.writer != writer && d.reorder }))
}

func deleteStatement(g *sourceGame, writer string) string {
	file, f, at, found := g.pickStatement(writer)
	if !found || g.holdsOthersWork(f, at, writer) {
		return ""
	}
	return file.replacing(at)
}

func moveStatement(g *sourceGame, writer string) string {
	file, f, at, found := g.pickStatement(writer)
	_, into, to, foundPlace := g.pickStatement(writer)
	if !found || !foundPlace || into.name != f.name && g.holdsOthersWork(f, at, writer) {
		return ""
	}
	block := slices.Clone(file.texts[at.start:at.end])
	for i := range block {
		block[i] = lines.Indent(file.texts[to.start]) + strings.TrimPrefix(block[i], lines.Indent(file.texts[at.start]))
	}
	return file.moving(at, to.start, block)
}

func (g *sourceGame) pickFunction() (goFile, function, bool) {
	file, _ := parseGo(g.tree.disk())
	if len(file.functions) < 2 {
		return file, function{}, false
	}
	f := file.functions[g.IntN(1+g.IntN(len(file.functions)))]
	if f.end < len(file.texts) && lines.IsBlank(file.texts[f.end]) {
		f.end++
	}
	return file, f, true
}

func addFunction(g *sourceGame, _ string) string {
	file, before, found := g.pickFunction()
	if !found {
		return ""
	}
	name := g.name()
	added := "// " + name + " is new.\nfunc " + name + "( ) error{\n" + g.sloppily("\t") + "\tif err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n\n"
	return file.replacing(lineRange{before.start, before.start}, added)
}

func deleteFunction(g *sourceGame, writer string) string {
	file, f, found := g.pickFunction()
	if !found || g.holdsOthersWork(f, lineRange{f.start, f.end + 1}, writer) {
		return ""
	}
	return file.replacing(f.lineRange)
}

func moveFunction(g *sourceGame, _ string) string {
	file, f, found := g.pickFunction()
	_, before, _ := g.pickFunction()
	if !found {
		return ""
	}
	block := slices.Clone(file.texts[f.start:f.end])
	if !lines.IsBlank(block[len(block)-1]) {
		block = append(block, "\n")
	}
	return file.moving(f.lineRange, before.start, block)
}

func addImport(g *sourceGame, _ string) string {
	return strings.Replace(g.tree.disk(), "\nimport (\n", "\nimport (\n\t\""+g.name()+"\"\n", 1)
}

func reformatGo(g *sourceGame, _ string) string {
	formatted, _ := format.Source([]byte(g.tree.disk()))
	return string(formatted)
}
