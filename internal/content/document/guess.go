package document

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// lookalikes are the extensions of formats that cannot be checked, and whose files may pass for JSON or TOML.
var lookalikes = []string{
	".json5", ".babelrc", ".hjson", ".jsonnet", ".libsonnet", ".cson", ".cue", ".dhall", ".edn", ".ron", ".nix",
	".hocon", ".hcl", ".tf", ".tfvars", ".ini", ".properties", ".env", ".j2", ".jinja", ".tmpl", ".tpl", ".hbs",
}

func isLookalike(path string) bool {
	return slices.Contains(lookalikes, strings.ToLower(filepath.Ext(path)))
}

// Guess is FormatOf for a file that should be JSON or TOML: without a telling name, the content decides.
// A file that is named as another format counts only while its content is valid JSON, which such formats extend.
func Guess(path string, content []byte) Format {
	if format := FormatOf(path); format != Plain {
		return format
	}
	start := bytes.TrimSpace(bytes.TrimPrefix(content, []byte(text.BOM)))
	switch {
	case len(start) == 0:
		return Plain
	case JSON.Check(content) == nil:
		return JSON
	case isLookalike(path) || SyntaxOf(path) != Plain:
		return Plain
	case opensLikeJSON(start):
		return JSON
	case TOML.Check(content) == nil && bytes.ContainsRune(start, '='):
		return TOML
	}
	return Plain
}

// opensLikeJSON tells a damaged JSON object from the other formats that open with a brace, by its quoted first key.
func opensLikeJSON(source []byte) bool {
	rest, braced := bytes.CutPrefix(source, []byte("{"))
	for braced {
		switch rest = bytes.TrimSpace(rest); {
		case bytes.HasPrefix(rest, []byte("//")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case bytes.HasPrefix(rest, []byte("/*")):
			_, rest, _ = bytes.Cut(rest, []byte("*/"))
		default:
			return len(rest) == 0 || rest[0] == '"'
		}
	}
	return false
}

// GuessSyntax is SyntaxOf for a declared manifest: without a telling name, the content decides.
// A format that cannot be checked is Plain, since a check as another format would refuse valid files.
func GuessSyntax(path string, content []byte) Format {
	if format := SyntaxOf(path); format != Plain || isLookalike(path) {
		return format
	}
	format := Guess(path, content)
	if format == JSON && JSON.Check(content) != nil && JSONLines.Check(content) == nil {
		return JSONLines
	}
	return format
}
