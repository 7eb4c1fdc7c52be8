package private

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Some installers copy a package out of a directory of the checkout, with whatever uncommitted work was in it.

// nodeManifest is the part of a package.json that says where packages come from.
type nodeManifest struct {
	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	Workspaces           json.RawMessage   `json:"workspaces"`
}

// members returns the patterns of a workspace's directories, which Yarn also takes in an object.
func (m nodeManifest) members() []string {
	var yarn struct {
		Packages []string `json:"packages"`
	}
	if json.Unmarshal(m.Workspaces, &yarn.Packages) != nil {
		_ = json.Unmarshal(m.Workspaces, &yarn) // then it has none
	}
	return yarn.Packages
}

func (c *checkout) readJSON(file string, into any) {
	content, _ := os.ReadFile(c.shared.Abs(file))
	_ = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), into) // nothing was installed from a broken one
}

// findNodeCopies adds the file: dependencies that Yarn, or npm with install-links, copied into a node_modules.
func (c *checkout) findNodeCopies(modules string, found injections) {
	var top nodeManifest
	base := path.Dir(modules)
	manifests := []string{path.Join(base, "package.json")}
	c.readJSON(manifests[0], &top)
	for _, pattern := range top.members() {
		matches, _ := fs.Glob(os.DirFS(c.shared.Root), path.Join(base, pattern, "package.json"))
		manifests = append(manifests, matches...)
	}
	for _, file := range manifests {
		var manifest nodeManifest
		c.readJSON(file, &manifest)
		all := map[string]string{}
		for _, some := range []map[string]string{
			manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies,
		} {
			maps.Copy(all, some)
		}
		for name, wanted := range all {
			dir, isFile := strings.CutPrefix(wanted, "file:")
			if !isFile && !strings.HasPrefix(wanted, ".") || !filepath.IsLocal(name) {
				continue
			}
			from, target := disk.From(c.shared.Abs(path.Dir(file)), dir), path.Join(modules, name)
			source, inside := disk.Within(c.tree.w.Repo.Root, from)
			if inside && disk.IsDir(from) && disk.IsDir(c.shared.Abs(target)) {
				found[path.Join(c.path, target)] = source
			}
		}
	}
}

// omitPythonBuilds leaves out each package that was built from a directory of the checkout after a change there began
// that the tree lacks. Only its installer could build it again.
func (c *checkout) omitPythonBuilds(wanted placements, othersBegan earliest) error {
	for environment, placed := range wanted {
		if placed.kind != dependencies || c.isPrepared(environment) {
			continue
		}
		for _, metadata := range packagers.PythonMetadata(os.DirFS(c.shared.Root), environment) {
			if err := c.omitIfNewer(metadata+"/direct_url.json", othersBegan); err != nil {
				return err
			}
		}
	}
	return nil
}

// omitIfNewer judges one package by its direct_url.json, in which installers say where it came from.
func (c *checkout) omitIfNewer(originFile string, othersBegan earliest) error {
	source, isBuilt := c.builtFrom(originFile)
	info, _ := os.Lstat(c.shared.Abs(originFile))
	if !isBuilt || info == nil {
		return nil
	}
	began, err := othersBegan(source)
	if err != nil || disk.FingerprintOf(info).Written().Before(began) {
		return err
	}
	metadata := path.Dir(originFile)
	c.tree.unshared = append(c.tree.unshared, path.Join(c.path, metadata))
	return c.omitPythonPackage(metadata)
}

// builtFrom returns the directory of the checkout that a Python package is a copy of.
func (c *checkout) builtFrom(originFile string) (dir string, found bool) {
	var origin struct {
		URL       string `json:"url"`
		Directory *struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	c.readJSON(originFile, &origin)
	address, err := url.Parse(origin.URL)
	if err != nil || address.Scheme != "file" || origin.Directory == nil || origin.Directory.Editable {
		return "", false
	}
	name := address.Path
	if drive := strings.TrimPrefix(name, "/"); filepath.VolumeName(drive) != "" {
		name = drive
	}
	resolved, _ := disk.Resolve(filepath.FromSlash(name))
	return disk.Within(c.shared.Root, resolved)
}
