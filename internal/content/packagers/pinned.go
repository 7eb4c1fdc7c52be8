package packagers

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/cotenant/cotenant/internal/system/text"
)

var (
	yarnEntry = text.Pattern(`(?m)^"?(@?[^@\s"]+)@.*:\r?\n(?:  name .*\n)?  version:? "?([^"\s]+)`)
	bunEntry  = text.Pattern(`": \["(@?[^@"]+)@([^"]+)"`)
)

// Pinned lists the packages of a lock file that LanguageOf knows, each as NAME@VERSION. It is nil for a broken one.
func Pinned(lock string, content []byte) Pins {
	content = bytes.TrimPrefix(content, []byte(text.BOM))
	switch path.Base(lock) {
	case "yarn.lock":
		return pinsMatching(yarnEntry(), content)
	case "bun.lock":
		return pinsMatching(bunEntry(), content)
	case "Pipfile.lock":
		return pipenvPins(content)
	case "composer.lock":
		return composerPins(content)
	case "pnpm-lock.yaml":
		return bare(pnpmPins(content))
	case "package-lock.json", "npm-shrinkwrap.json":
		return bare(npmPins(content))
	}
	return pythonPins(content)
}

// bare drops the sources from some pins, and the slash that older pnpm lock files put first.
func bare(pins Pins, err error) Pins {
	if err != nil {
		return nil
	}
	plain := Pins{}
	for pin := range pins {
		pin, _, _ = strings.Cut(strings.TrimPrefix(pin, "/"), " ")
		plain[pin] = true
	}
	return plain
}

func pinsMatching(entry *regexp.Regexp, content []byte) Pins {
	pins := Pins{}
	for _, match := range entry.FindAllSubmatch(content, -1) {
		pins[string(match[1])+"@"+string(match[2])] = true
	}
	return pins
}

type pinnedPackage struct{ Name, Version string }

func pythonPins(content []byte) Pins {
	var lock struct{ Package []pinnedPackage }
	if toml.Unmarshal(content, &lock) != nil {
		return nil
	}
	pins := Pins{}
	for _, entry := range lock.Package {
		pins[PythonName(entry.Name)+"@"+entry.Version] = true
	}
	return pins
}

func pipenvPins(content []byte) Pins {
	var groups map[string]json.RawMessage
	if json.Unmarshal(content, &groups) != nil {
		return nil
	}
	delete(groups, "_meta")
	pins := Pins{}
	for _, group := range groups {
		var entries map[string]pinnedPackage
		if json.Unmarshal(group, &entries) != nil {
			return nil
		}
		for name, entry := range entries {
			pins[PythonName(name)+"@"+strings.TrimPrefix(entry.Version, "==")] = true
		}
	}
	return pins
}

func composerPins(content []byte) Pins {
	var lock struct {
		Packages    []pinnedPackage
		Development []pinnedPackage `json:"packages-dev"`
	}
	if json.Unmarshal(content, &lock) != nil {
		return nil
	}
	pins := Pins{}
	for _, entry := range append(lock.Packages, lock.Development...) {
		pins[entry.Name+"@"+entry.Version] = true
	}
	return pins
}

// Install returns the command that makes the installed packages those of a manifest or lock file in its directory.
func Install(file string) string {
	switch name := path.Base(file); name {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json":
		return "npm install"
	case "uv.lock":
		return "uv sync"
	case "Pipfile", "Pipfile.lock":
		return "pipenv sync"
	case "composer.json", "composer.lock":
		return "composer install"
	case "pnpm-lock.yaml":
		return "pnpm install"
	case "yarn.lock", "bun.lock", "poetry.lock", "pdm.lock":
		return strings.TrimSuffix(name, ".lock") + " install"
	}
	return ""
}
