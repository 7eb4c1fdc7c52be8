package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
)

// An ecosystem is a project of an app and a library, which its own tools install and test.
// e2e/ecosystems has the larger ones.
type ecosystem struct {
	programs      []string
	files         map[string]string
	install, test string
	library, app  string
	// addition adds a function to the library, use calls it from the app, and harmless is any other change there.
	addition, use, harmless string
}

func npmWorkspace() ecosystem {
	return ecosystem{
		programs: []string{"npm", "node"}, install: "npm install --offline --no-audit", test: "npm test",
		files: map[string]string{
			".gitignore":                "node_modules/\n",
			"package.json":              `{"private": true, "workspaces": ["packages/*"], "scripts": {"test": "node packages/app/main.js && lib"}, "dependencies": {"@x/lib": "*"}}`,
			"packages/lib/package.json": `{"name": "@x/lib", "version": "1.0.0", "bin": {"lib": "index.js"}}`,
			"packages/lib/index.js":     "#!/usr/bin/env node\nexports.one = () => 1\n",
			"packages/app/package.json": `{"name": "app", "version": "1.0.0", "dependencies": {"@x/lib": "*"}}`,
			"packages/app/main.js":      "const lib = require('@x/lib')\n",
		},
		library: "packages/lib/index.js", app: "packages/app/main.js", addition: "exports.two = () => 2", use: "lib.two()", harmless: "lib.one()",
	}
}

// pythonProject is installed by a path file if its package is under src/, and else by a finder of setuptools'.
func pythonProject(source, environment string) ecosystem {
	return ecosystem{
		programs: []string{"python3"}, test: environment + "/bin/check",
		install: "python3 -m venv --system-site-packages --without-pip " + environment + "; " +
			environment + "/bin/python -m pip install -q --no-build-isolation --no-index -e .",
		files: map[string]string{
			".gitignore":               ".venv/\n*.egg-info/\n__pycache__/\n",
			"pyproject.toml":           "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n[project]\nname = 'pkg'\nversion = '1'\nscripts = {check = 'pkg.app:main'}\n",
			source + "pkg/__init__.py": "", source + "pkg/lib.py": "def one(): pass\n", source + "pkg/app.py": "from pkg import lib\ndef main(): pass\n",
		},
		library: source + "pkg/lib.py", app: source + "pkg/app.py", addition: "def two(): pass", use: "lib.two()", harmless: "lib.one()",
	}
}

var ecosystems = map[string]ecosystem{
	"go": {
		programs: []string{"go"}, test: "go build ./...",
		files: map[string]string{
			"go.mod":            "module app\ngo 1.21\nrequire beside v0.0.0\nreplace beside => ../beside\n",
			"../beside/go.mod":  "module beside\ngo 1.21\n",
			"../beside/side.go": "package beside\n",
			"lib/lib.go":        "package lib\nimport _ \"beside\"\nfunc One() {}\n",
			"app/app.go":        "package app\nimport \"app/lib\"\nvar _ = lib.One\n",
		},
		library: "lib/lib.go", app: "app/app.go", addition: "func Two() {}", use: "var _ = lib.Two", harmless: "var _ = 1",
	},
	"npm":                          npmWorkspace(),
	"python, src":                  pythonProject("src/", ".venv"),
	"python, flat":                 pythonProject("", ".venv"),
	"python, src, venv elsewhere":  pythonProject("src/", "$HOME/venv"),
	"python, flat, venv elsewhere": pythonProject("", "$HOME/venv"),
}

// withToolchains lets the compilers find themselves under a private home, and keeps them off the network.
func withToolchains(t *testing.T, programs ...string) *testkit.Dir {
	testkit.Need(t, programs...)
	host := &testkit.Dir{T: t, Path: t.TempDir()}
	d := testkit.Sandbox(t).With("npm_config_update_notifier=false", "GOPROXY=off", "GOFLAGS=-mod=mod", "GOTOOLCHAIN=local")
	switch programs[0] {
	case "go":
		d = d.With("GOCACHE=" + host.Sh("go env GOCACHE"))
	case "cargo":
		d = d.With("PATH=" + host.Sh("rustc --print sysroot") + "/bin:" + d.Sh("echo $PATH"))
	case "python3":
		if d.Try("python3 -c 'import pip, venv, setuptools.command.bdist_wheel'").Status != 0 {
			t.Skip("missing program: python3 with pip and a current setuptools")
		}
	}
	return d
}

func TestTryRunsOnlyTheCallersCode(t *testing.T) {
	t.Parallel()
	for name, project := range ecosystems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withToolchains(t, project.programs...)
			for path, content := range project.files {
				d.Write(path, content)
			}
			d.Sh("git init -q\n" + project.install + "\ngit add .; git commit -qm first\n" + project.test)
			add := func(writer, file, line string) { d.Edit(writer, file, "echo "+text.Quote(line)+" >>"+file) }
			ann, try := d.As("ann"), "cotenant try -- "+project.test

			add("bob", project.library, "half typed (")
			add("ann", project.app, project.harmless)
			d.Try(project.test).Fails()
			ann.Sh(try)
			d.As("bob").Try(try).Fails().Says("in a private tree")

			d.As("bob").Sh("cotenant discard " + project.library)
			add("bob", project.library, project.addition)
			add("ann", project.app, project.use)
			d.Sh(project.test)
			d.As("bob").Sh(try)
			ann.Try(try).Fails().Says("in a private tree", "without the uncommitted changes to "+project.library)
			ann.Sh("cotenant try --rev HEAD -- " + project.test)

			d.As("bob").Sh("cotenant commit -m two --mine")
			ann.Sh(try)
			d.Prints("git status --short", " M "+project.app)
		})
	}
}

func TestAPackageManagersFilesAreCertainlyItsCallers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files         map[string]string
		command, want string
	}{
		"npm": {
			map[string]string{".gitignore": "node_modules/\n", "web/package.json": "{}\n", "../dep/package.json": `{"name": "dep", "version": "1.0.0"}`},
			"npm --prefix web install --offline --no-audit ../dep", "web/package-lock.json web/package.json",
		},
		"go": {
			map[string]string{"go.mod": "module app\ngo 1.21\nreplace dep => ../dep\n", "a.go": "package app\nimport _ \"dep\"\n", "../dep/go.mod": "module dep\n", "../dep/a.go": "package dep\n"},
			"go mod tidy", "go.mod",
		},
	} {
		for _, way := range []string{"an agent", "run"} {
			t.Run(name+" under "+way, func(t *testing.T) {
				t.Parallel()
				d := withToolchains(t, name)
				for path, content := range c.files {
					d.Write(path, content)
				}
				d.Sh("git init -q; git add .; git commit -qm first")
				one, two := newAgent(d, "claude", "one"), newAgent(d, "claude", "two")
				build := two.begin(two.shellCall("make"))
				if way == "run" {
					one.terminal().Sh("cotenant run -- " + c.command)
				} else {
					one.run(c.command)
				}
				two.finish(build)
				d.Edit("bob", "x y z", "touch x y z")
				if out := one.terminal().Sh("cotenant commit -m dependency --mine"); !strings.HasSuffix(out, "\nleft uncommitted: x, y, z") {
					t.Errorf("got %q", out)
				}
				d.Prints(filesOfLastCommit, c.want)
			})
		}
	}
}
