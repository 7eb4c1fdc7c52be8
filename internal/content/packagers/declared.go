package packagers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/cotenant/cotenant/internal/system/text"
)

// A Language is one whose programs can import any installed package, whether or not a manifest asks for it.
// Go, Rust and Bundler check that themselves.
type Language string

// The languages.
const (
	Node   Language = "Node"
	Python Language = "Python"
	PHP    Language = "PHP"
)

// LanguageOf returns the language whose packages a manifest or lock file lists, or "".
func LanguageOf(file string) Language {
	name := path.Base(file)
	switch name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock":
		return Node
	case "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment.yml",
		"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock":
		return Python
	case "composer.json", "composer.lock":
		return PHP
	}
	isList := path.Ext(name) == ".txt" || path.Ext(name) == ".in"
	if isList && (strings.Contains(name, "requirements") || path.Base(path.Dir(file)) == "requirements") {
		return Python
	}
	return ""
}

// A Requirement is a package that a manifest asks for. A Python package's extra is one too, as in "uvicorn[standard]".
type Requirement struct{ Name, Versions string }

// namesDirectory reports whether a Node package is asked for by its path.
func (r Requirement) namesDirectory() bool {
	return slices.ContainsFunc([]string{"file:", "link:", "portal:", ".", "/"}, func(start string) bool {
		return strings.HasPrefix(r.Versions, start)
	})
}

// Declared lists what a manifest asks for. The list may hold other words of it too, and is empty for a broken one.
func Declared(file string, content []byte) []Requirement {
	source := strings.TrimPrefix(string(content), text.BOM)
	switch path.Base(file) {
	case "package.json":
		return declaredInJSON(source, "dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
	case "composer.json":
		return declaredInJSON(source, "require", "require-dev")
	case "pyproject.toml", "Pipfile":
		var data map[string]any
		_, _ = toml.Decode(source, &data) // nothing was installed from a broken one
		// A project names itself among its extras and its own packages, and is installed whether or not it does.
		self := projectName(source)
		return slices.DeleteFunc(declaredInTOML(data, false), func(wanted Requirement) bool { return wanted.Name == self })
	case "setup.py":
		return pythonRequirements(strings.FieldsFunc(source, func(char rune) bool { return char == '"' || char == '\'' })...)
	}
	return pythonRequirements(strings.Split(source, "\n")...)
}

func projectName(pyproject string) string {
	var manifest struct {
		Project struct{ Name string }
		Tool    struct{ Poetry struct{ Name string } }
	}
	_, _ = toml.Decode(pyproject, &manifest) // then it has none
	return PythonName(cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name))
}

func declaredInJSON(source string, keys ...string) (all []Requirement) {
	var manifest map[string]json.RawMessage
	_ = json.Unmarshal([]byte(source), &manifest) // nothing was installed from a broken one
	for _, key := range keys {
		var wanted map[string]string
		_ = json.Unmarshal(manifest[key], &wanted) // it may be missing
		for name, versions := range wanted {
			all = append(all, Requirement{name, versions})
		}
	}
	return all
}

// declaredInTOML finds the lists of requirements, and the tables from names to versions that Poetry and Pipenv have.
func declaredInTOML(table map[string]any, listsPackages bool) (all []Requirement) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		names := strings.Contains(key, "dependenc") || key == "packages" || key == "dev-packages"
		switch value := table[key].(type) {
		case []any:
			for _, item := range value {
				if line, isText := item.(string); isText && (names || listsPackages) {
					all = append(all, pythonRequirements(line)...)
				}
			}
		case map[string]any:
			if !listsPackages {
				all = append(all, declaredInTOML(value, names)...)
				continue
			}
			extras, _ := value["extras"].([]any)
			versions, _ := value["version"].(string)
			all = append(all, Requirement{PythonName(key), versions})
			for _, extra := range extras {
				all = append(all, Requirement{Name: WithExtra(key, fmt.Sprint(extra))})
			}
		case string:
			if listsPackages {
				all = append(all, Requirement{PythonName(key), value})
			}
		}
	}
	return all
}

var (
	// The dash is that of a YAML list.
	pythonRequirement = text.Pattern(`^\s*(?:- +)?([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(\(?[<>=!~@][^;#\\]*)?(?:[;#\\]|$)`)
	nameSeparators    = text.Pattern(`[-_.]+`)
	extraMarker       = text.Pattern(`extra\s*==\s*["']([^"']+)`)
)

// PythonName returns the one spelling by which a Python package's name is compared.
func PythonName(name string) string {
	return strings.ToLower(nameSeparators().ReplaceAllString(strings.TrimSpace(name), "-"))
}

// WithExtra names an extra of a Python package.
func WithExtra(name, extra string) string { return PythonName(name) + "[" + PythonName(extra) + "]" }

func pythonRequirements(lines ...string) (all []Requirement) {
	for _, line := range lines {
		parts := pythonRequirement().FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		all = append(all, Requirement{PythonName(parts[1]), strings.Trim(parts[3], "() \t\r")})
		for extra := range strings.SplitSeq(parts[2], ",") {
			if extra != "" {
				all = append(all, Requirement{Name: WithExtra(parts[1], extra)})
			}
		}
	}
	return all
}
