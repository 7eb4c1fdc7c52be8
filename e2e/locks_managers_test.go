package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A release is one version of a package in a test's own registry.
type release struct{ name, version, needs string }

// Every project starts with base 1.0.0, although 1.1.0 would suit it too.
var releases = []release{
	{"base", "1.0.0", ""}, {"base", "1.1.0", ""}, {"base", "1.2.0", ""}, {"common", "1.0.0", ""},
	{"left", "1.0.0", "common"}, {"right", "1.0.0", "common"}, {"third", "1.0.0", ""}, {"steady", "1.0.0", ""},
}

// A manager is a real package manager, with the shell commands that the tests give it.
type manager struct {
	programs       []string
	manifest, lock string
	// publish makes the releases available without a network, and returns the directory with the settings for that.
	publish func(d *testkit.Dir) *testkit.Dir
	// start makes a project in the present directory. workspace makes one with the members one and two.
	start, workspace string
	add              string // takes a name and a version
	remove           string // takes a name
	frozen           string // fails if the lock file does not match the manifests
}

var managers = map[string]manager{
	"npm": {
		programs: []string{"npm"}, manifest: "package.json", lock: "package-lock.json", publish: publishToNpm,
		start:     nodeProject,
		workspace: `echo '{"workspaces": ["one", "two"]}' >package.json; ` + nodeMembers,
		add:       "npm install --ignore-scripts %s@%s", remove: "npm remove --ignore-scripts %s",
		frozen: "npm install --ignore-scripts --package-lock-only; git diff --exit-code",
	},
	"pnpm": {
		programs: []string{"pnpm"}, manifest: "package.json", lock: "pnpm-lock.yaml", publish: publishToNpm,
		start:     nodeProject,
		workspace: `echo '{}' >package.json; echo 'packages: [one, two]' >pnpm-workspace.yaml; ` + nodeMembers,
		add: `pnpm add -E --ignore-scripts %s@%s; sed -i 's/"%[1]s": "1/"%[1]s": "^1/' package.json
			[ -e pnpm-lock.yaml ] || cd ..; sed -i 's/specifier: 1/specifier: ^1/' pnpm-lock.yaml`,
		remove: "pnpm remove --config.ignore-scripts=true %s",
		frozen: "pnpm install --ignore-scripts --frozen-lockfile",
	},
	"go": {
		programs: []string{"go"}, manifest: "go.mod", lock: "go.sum", publish: publishToGo,
		start:  "go mod init example.test/app; go get example.test/steady@v1.0.0",
		add:    "go get example.test/%s@v%s",
		frozen: "go list -deps $(grep -o 'example.test/[a-z]* ' go.mod)",
	},
	"cargo": {
		programs: []string{"cargo"}, manifest: "Cargo.toml", lock: "Cargo.lock", publish: publishToCargo,
		start: "cargo init -q --lib --vcs none --name app",
		workspace: `printf '[workspace]\nresolver = "2"\nmembers = []\n' >Cargo.toml
			cargo new -q --lib --vcs none one; cargo new -q --lib --vcs none two`,
		add: "cargo add -q %s@=%s; cargo update -q -w; cargo add -q %[1]s@%[2]s", remove: "cargo remove -q %s",
		frozen: "cargo metadata --locked --format-version 1 >/dev/null",
	},
	"uv": {
		programs: []string{"uv", "python3"}, manifest: "pyproject.toml", lock: "uv.lock", publish: publishToUv,
		start:     "uv init -q --bare --name app",
		workspace: "uv init -q --bare --name app; uv init -q --bare one; uv init -q --bare two",
		add:       "uv add -q '%s>=%s' -P '%[1]s==%[2]s'", remove: "uv remove -q %s", frozen: "uv lock --check",
	},
}

// nodeProject has a script that must never run.
const nodeProject = `printf '{\n  "scripts": {\n    "prepare": "touch $HOME/ran"\n  }\n}\n' >package.json`

const nodeMembers = `for m in one two; do mkdir $m; echo "{\"name\": \"$m\", \"version\": \"1.0.0\"}" >$m/package.json; done`

func publishToNpm(d *testkit.Dir) *testkit.Dir {
	pages := map[string][]byte{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, found := pages[r.URL.Path]; found {
			_, _ = w.Write(page)
		} else {
			http.NotFound(w, r)
		}
	}))
	address := "http://" + server.Listener.Addr().String()
	versions := map[string]map[string]any{}
	for _, r := range releases {
		described := map[string]any{"name": r.name, "version": r.version}
		if r.needs != "" {
			described["dependencies"] = map[string]string{r.needs: "^1.0.0"}
		}
		manifest, _ := json.Marshal(described)
		file := fmt.Sprintf("/%s/-/%[1]s-%s.tgz", r.name, r.version)
		pages[file] = tarball("package/package.json", manifest)
		sum := sha512.Sum512(pages[file])
		described["dist"] = map[string]string{"tarball": address + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		if versions[r.name] == nil {
			versions[r.name] = map[string]any{}
		}
		versions[r.name][r.version] = described
		pages["/"+r.name], _ = json.Marshal(map[string]any{
			"name": r.name, "dist-tags": map[string]string{"latest": r.version}, "versions": versions[r.name],
		})
	}
	server.Start()
	d.T.Cleanup(server.Close)
	d.Write("../home/.npmrc", "registry="+address+"\naudit=false\nfund=false\nnoproxy=127.0.0.1\n")
	return d
}

func tarball(name string, content []byte) []byte {
	var file bytes.Buffer
	compressed := gzip.NewWriter(&file)
	archive := tar.NewWriter(compressed)
	_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}) // a buffer cannot fail
	_, _ = archive.Write(content)
	_ = archive.Close()
	_ = compressed.Close()
	return file.Bytes()
}

func zipped(files map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range files {
		entry, _ := archive.Create(name) // a buffer cannot fail
		_, _ = entry.Write([]byte(content))
	}
	_ = archive.Close()
	return file.String()
}

func registryOf(d *testkit.Dir) string { return filepath.Join(filepath.Dir(d.Path), "registry") }

func publishToGo(d *testkit.Dir) *testkit.Dir {
	for _, r := range releases {
		module := "example.test/" + r.name
		manifest := "module " + module + "\n\ngo 1.21\n"
		source := "package " + r.name + "\n"
		if r.needs != "" {
			source += "\nimport _ \"example.test/" + r.needs + "\"\n"
			manifest += "\nrequire example.test/" + r.needs + " v1.0.0\n"
		}
		file, inside := "../registry/"+module+"/@v/v"+r.version, module+"@v"+r.version
		d.Write(file+".info", `{"Version": "v`+r.version+`"}`)
		d.Write(file+".mod", manifest)
		d.Write(file+".zip", zipped(map[string]string{inside + "/go.mod": manifest, inside + "/a.go": source}))
		d.Write("../registry/"+module+"/@v/list", "v"+r.version+"\n")
	}
	return d.With("GOPROXY=file://"+registryOf(d), "GOSUMDB=off", "GOFLAGS=-modcacherw")
}

func publishToCargo(d *testkit.Dir) *testkit.Dir {
	for _, r := range releases {
		manifest := fmt.Sprintf("[package]\nname = %q\nversion = %q\nedition = \"2021\"\n", r.name, r.version)
		if r.needs != "" {
			manifest += "[dependencies]\n" + r.needs + " = \"1\"\n"
		}
		crate := d.In("../registry/" + r.name + "-" + r.version)
		crate.Write("Cargo.toml", manifest)
		crate.Write("src/lib.rs", "")
		crate.Write(".cargo-checksum.json", `{"files": {}, "package": "`+strings.Repeat("0", 64)+`"}`)
	}
	d.Write("../home/.cargo/config.toml", fmt.Sprintf(
		"[source.crates-io]\nreplace-with = \"test\"\n[source.test]\ndirectory = %q\n[net]\noffline = true\n", registryOf(d)))
	return d
}

func publishToUv(d *testkit.Dir) *testkit.Dir {
	for _, r := range releases {
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", r.name, r.version)
		if r.needs != "" {
			metadata += "Requires-Dist: " + r.needs + "\n"
		}
		info := r.name + "-" + r.version + ".dist-info/"
		d.Write("../registry/"+r.name+"-"+r.version+"-py3-none-any.whl", zipped(map[string]string{
			r.name + ".py": "", info + "METADATA": metadata, info + "RECORD": "",
			info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		}))
	}
	d.Write("../home/.config/uv/uv.toml", fmt.Sprintf("no-index = true\noffline = true\nfind-links = [%q]\n", registryOf(d)))
	return d
}

// A lockedProject is a repository in which a manager keeps a lock file.
type lockedProject struct {
	*testkit.Dir
	manager
}

// eachManager runs a test in a committed project that depends on base, in a directory of the repository.
// layout returns the script that makes the project, or "" to skip a manager.
func eachManager(t *testing.T, dir string, layout func(manager) string, test func(p lockedProject)) {
	t.Parallel()
	for name, m := range managers {
		if layout(m) == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := m.publish(withToolchains(t, m.programs...)).Init()
			d.Write(".gitignore", "node_modules/\n.venv/\ntarget/\n")
			d.Run("", "mkdir", "-p", dir).Exits(0)
			p := lockedProject{d.In(dir), m}
			p.Sh(layout(m) + "\n" + fmt.Sprintf(m.add, "base", "1.0.0"))
			p.Sh("git add -A :/; git commit -qm project")
			test(p)
		})
	}
}

// adds has a writer add a dependency to the project in a directory.
func (p lockedProject) adds(writer, dir, name, version string) {
	p.T.Helper()
	p.Edit(writer, ".", "cd "+dir+"; "+fmt.Sprintf(p.add, name, version))
}

// wantLocked checks the packages in a commit's lock file, and that the manager accepts it in a fresh clone.
func (p lockedProject) wantLocked(commit, want string) {
	p.T.Helper()
	lock := p.Sh("git show " + commit + ":./" + p.lock)
	var got []string
	for _, name := range []string{"left", "right", "third", "1.1.0", "1.2.0"} {
		if strings.Contains(lock, name) {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != want {
		p.T.Fatalf("%s holds %q, want %q", p.lock, got, want)
	}
	// The clone lies beside the checkout under the same name, as npm writes a nameless project's directory down.
	p.Sh(`top=$(git rev-parse --show-toplevel) inside=$(git rev-parse --show-prefix) commit=$(git rev-parse ` + commit + `)
		mv "$top" "$top.aside"; trap 'rm -rf "$top"; mv "$top.aside" "$top"' EXIT
		cd /; git clone -q "$top.aside" "$top"; cd "$top"; git checkout -q $commit; cd "./$inside"; ` + p.frozen)
}
