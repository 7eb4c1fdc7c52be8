package packagers

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/cotenant/cotenant/internal/system/text"
)

// IsManifest reports whether a file is one of the manager's manifests, and no part of an installed package.
func (p *Packager) IsManifest(file string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(file)) // the patterns are valid
		return matched
	}
	return slices.ContainsFunc(p.manifests, matches) && !slices.Contains(strings.Split(file, "/"), "node_modules")
}

var workspaceKey = regexp.MustCompile(`(?m)"workspaces?"\s*:|^\s*\[?(tool\.uv\.)?workspace\b|apps_path:`)

// OpensWorkspace reports whether a manifest brings the manifests in its subdirectories under one lock file.
func OpensWorkspace(file string, content []byte) bool {
	name := path.Base(file)
	return name == "pnpm-workspace.yaml" || name == "go.work" || workspaceKey.Match(content)
}

var pathMention = regexp.MustCompile(strings.Join([]string{
	`(?:path\s*=\s*["']|["'](?:file|link|portal):)([^"'\n]+)`, // path = "lib", "file:lib"
	`["'](\.\.?/[^"'\n]*)`,       // "../my lib"
	`[\s=:](\.\.?/[^\s"',}\]]*)`, // => ../lib
}, "|"))

// PathsIn lists what look like paths to local packages in a manifest, a lock file or a manager's settings.
// Each is relative to that file's directory, or absolute. The list may hold more than the manager reads.
func PathsIn(content []byte) (paths []string) {
	for _, match := range pathMention.FindAllSubmatch(content, -1) {
		paths = append(paths, string(bytes.Join(match[1:], nil)))
	}
	return paths
}

// No lock file depends on these keys of package.json, or on these tables under [tool] in pyproject.toml.
var (
	inertNodeKeys = strings.Fields(`scripts description keywords author contributors homepage repository bugs
		main module types type exports imports files browserslist eslintConfig prettier jest babel lint-staged`)
	inertPythonTools = strings.Fields("ruff mypy pytest black isort coverage pyright pylint ty")
)

// SameDependencies reports whether two contents of a manifest differ only in what cannot bear on its lock file.
func SameDependencies(file string, a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	first, second := bearingOnLock(file, a), bearingOnLock(file, b)
	return first != nil && reflect.DeepEqual(first, second)
}

// bearingOnLock returns a manifest's data without the inert keys, or nil if the manifest cannot be read as data.
func bearingOnLock(file string, content []byte) map[string]any {
	var data map[string]any
	content = bytes.TrimPrefix(content, []byte(text.BOM))
	switch path.Base(file) {
	case "package.json":
		if json.Unmarshal(content, &data) != nil {
			return nil
		}
		for _, key := range inertNodeKeys {
			delete(data, key)
		}
	case "pyproject.toml", "Cargo.toml":
		if toml.Unmarshal(content, &data) != nil {
			return nil
		}
		tools, _ := data["tool"].(map[string]any)
		for _, name := range inertPythonTools {
			delete(tools, name)
		}
		if len(tools) == 0 {
			delete(data, "tool")
		}
	}
	return data
}
