package packagers

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDeclared(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"package.json", "\ufeff" + `{"name": "x", "dependencies": {"a": "^1"}, "devDependencies": {"@s/b": "2"}}`, "@s/b 2, a ^1"},
		{"requirements.txt", "# a note\r\nMy_Pkg[One, two]>=1 ; os_name == 'nt'\r\n-r other.txt\r\nb==2 \\\r\n  --hash=x\r\nc\r\n",
			"b ==2, c , my-pkg >=1, my-pkg[one] , my-pkg[two] "},
		{"pyproject.toml", "[project]\nname = 'x'\nkeywords = ['no']\ndependencies = ['a>1']\n[dependency-groups]\ndev = ['b']\n" +
			"[tool.poetry.group.t.dependencies]\nc = '^3'\nd = {version = '4', extras = ['e']}", "a >1, b , c ^3, d 4, d[e] "},
		{"Pipfile", "[packages]\nA = '*'", "a *"},
		{"setup.py", `setup(install_requires=["a==1", 'b'])`, "a ==1, b "},
		{"package.json", `{"dependencies": {`, ""},
	} {
		var got []string
		for _, wanted := range Declared(c.file, []byte(c.content)) {
			got = append(got, wanted.Name+" "+wanted.Versions)
		}
		if slices.Sort(got); strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestPinned(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"package-lock.json", `{"packages": {"": {}, "node_modules/a/node_modules/@s/b": {"version": "1", "resolved": "x"}}}`, "@s/b@1"},
		{"pnpm-lock.yaml", "packages:\n  '@s/b@1(c@2)': {}\n  /a@3: {}", "@s/b@1 a@3"},
		{"yarn.lock", "\"@s/b@^1\", \"@s/b@1\":\r\n  version \"1.2\"\r\n\r\na@3:\r\n  version \"3\"\r\n", "@s/b@1.2 a@3"},
		{"yarn.lock", "__metadata:\n  version: 8\n\n\"a@npm:^3\":\n  version: 3.1\n", "a@3.1"},
		{"bun.lock", `{"packages": {"a/@s/b": ["@s/b@1", "", {}],}}`, "@s/b@1"},
		{"poetry.lock", "[[package]]\nname = 'My.Pkg'\nversion = '1'", "my-pkg@1"},
		{"Pipfile.lock", `{"_meta": {"pipfile-spec": 6}, "develop": {"a": {"version": "==1"}}}`, "a@1"},
		{"composer.lock", `{"packages-dev": [{"name": "a/b", "version": "v1"}]}`, "a/b@v1"},
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(Pinned(c.file, []byte(c.content)))), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestSurplus(t *testing.T) {
	files := fstest.MapFS{}
	for name, needs := range map[string][]string{
		"web": {"core", `fast; extra == "speed"`}, "core": nil, "fast": nil,
		"http": {"core", "certs", "text"}, "certs": nil, "text": nil, "linter": {"text"},
	} {
		metadata := "Name: " + name
		for _, need := range needs {
			metadata += "\nRequires-Dist: " + need
		}
		files["env/lib/python3/site-packages/"+name+"-2.dist-info/METADATA"] = &fstest.MapFile{Data: []byte(metadata)}
	}
	// The project's own package was installed again with each addition.
	const project = "env/lib/python3/site-packages/project-1.dist-info/"
	files[project+"METADATA"] = &fstest.MapFile{Data: []byte("Requires-Dist: http")}
	files[project+"direct_url.json"] = &fstest.MapFile{Data: []byte(`{"dir_info": {}}`)}
	change := func(file, from, to string) Versions {
		return Versions{Path: file, Wanted: []byte(from), Committed: []byte(from), OnDisk: []byte(to)}
	}
	list := func(from, to string) Versions { return change("requirements.txt", from, to) }
	lock := func(from, to int) Versions {
		const pin = "[[package]]\nname = 'core'\nversion = '%d'"
		return change("uv.lock", fmt.Sprintf(pin, from), fmt.Sprintf(pin, to))
	}
	firstLock := func(names ...string) Versions {
		file := Versions{Path: "uv.lock"}
		for _, name := range names {
			file.OnDisk = fmt.Appendf(file.OnDisk, "[[package]]\nname = '%s'\nversion = '2'\n", name)
		}
		return file
	}
	for name, c := range map[string]struct {
		files []Versions
		want  string
	}{
		"an addition, and what only it needs": {[]Versions{list("web", "web\nhttp")}, "certs http"},
		"one that was needed already":         {[]Versions{list("web", "web\ncore")}, ""},
		"one that only a stray tool needs":    {[]Versions{list("web", "web\ntext")}, "text"},
		"an extra":                            {[]Versions{list("web", "web[speed]")}, "fast"},
		"what a wanted extra needs":           {[]Versions{list("web[speed]", "web[speed]\nfast")}, ""},
		"an upgrade":                          {[]Versions{list("web==1", "web==2")}, "web"},
		"one that is not installed yet":       {[]Versions{list("web==2", "web==3")}, ""},
		"an upgrade in the lock file":         {[]Versions{list("web", "web"), lock(1, 2)}, "core"},
		"a range that the lock file keeps":    {[]Versions{list("core>1", "core>1.5"), lock(2, 2)}, ""},
		"an addition to a workspace's member": {[]Versions{list("project", "project\nhttp")}, "certs http"},
		"a narrower range":                    {[]Versions{list("web>=1,<3", "web>=2")}, ""},
		"a range that another file narrows": {
			[]Versions{change("requirements.in", "web>=1", "web>=2"), list("web==1", "web==2")}, "web",
		},
		"a range that the lock file narrows": {[]Versions{list("core>=1", "core>=2"), lock(1, 1)}, "core"},
		"a first lock file":                  {[]Versions{list("web", "web"), firstLock("web", "core")}, ""},
		"an addition with a first lock file": {[]Versions{list("web", "web\nfast"), firstLock("web", "core", "fast")}, "fast"},
		"the project's own name": {[]Versions{
			change("pyproject.toml", "project.name = 'Linter'", "project.name = 'Linter'\ntool.setuptools.packages = ['linter']"),
		}, ""},
		"a committed addition": {
			[]Versions{{Path: "requirements.txt", Wanted: []byte("web"), Committed: []byte("http"), OnDisk: []byte("http")}}, "",
		},
	} {
		var got []string
		for _, one := range Compare(c.files).Surplus(PythonPackages(files, "env"), false) {
			got = append(got, one.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSurplusInNode(t *testing.T) {
	files := fstest.MapFS{}
	for dir, manifest := range map[string]string{
		"kit": `{"version": "1", "dependencies": {"log": "1"}, "peerDependencies": {"css": "*"},
			"peerDependenciesMeta": {"css": {"optional": true}}}`,
		"kit/node_modules/log": `{"version": "1"}`, "log": `{"version": "3"}`, "css": `{"version": "1"}`,
	} {
		files["node_modules/"+dir+"/package.json"] = &fstest.MapFile{Data: []byte(manifest)}
	}
	own := []byte(`{"dependencies": {"kit": "1", "log": "2"}}`)
	theirs := []byte(`{"dependencies": {"kit": "1", "log": "3", "css": "1"}}`)
	difference := Compare([]Versions{{Path: "package.json", Wanted: own, Committed: own, OnDisk: theirs}})
	var got []string
	for _, one := range difference.Surplus(NodePackages(files, "node_modules"), false) {
		got = append(got, one.Dir)
	}
	if want := []string{"node_modules/css", "node_modules/log"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSurplusLinks(t *testing.T) {
	own := []byte(`{"workspaces": ["member"]}`)
	theirs := []byte(`{"dependencies": {"member": "*", "local": "file:local"}}`)
	difference := Compare([]Versions{{Path: "package.json", Wanted: own, Committed: own, OnDisk: theirs}})
	links := []Installed{
		{Dir: "node_modules/local", Name: "local", IsLink: true}, {Dir: "node_modules/member", Name: "member", IsLink: true},
	}
	for isolated, want := range map[bool]string{false: "local", true: "local member"} {
		if got := namesOf(difference.Surplus(links, isolated)); got != want {
			t.Errorf("isolated %v: got %q, want %q", isolated, got, want)
		}
	}
}

func namesOf(some []Installed) string {
	var names []string
	for _, one := range some {
		names = append(names, one.Name)
	}
	return strings.Join(names, " ")
}

func TestUnnamed(t *testing.T) {
	installed := []Installed{
		{Name: "web", Needs: map[string][]string{"web": {"core"}, "web[speed]": {"fast"}}},
		{Name: "project", IsLocal: true, Needs: map[string][]string{"project[dev]": {"linter"}}},
	}
	for name := range strings.FieldsSeq("core fast linter pip locked fetched theirs stray") {
		installed = append(installed, Installed{Name: name})
	}
	files := []Versions{
		{Path: "requirements.txt", Wanted: []byte("web\ngit+https://host/Fetched.git"), OnDisk: []byte("theirs")},
		{Path: "uv.lock", Wanted: []byte("[[package]]\nname = 'locked'\nversion = '1'")},
	}
	if got := namesOf(Unnamed(files, installed, nil)); got != "fast stray" {
		t.Errorf("got %q", got)
	}
}

func TestRequests(t *testing.T) {
	for command, names := range map[string]string{
		"npm i --no-save @s/b@2 c": "@s/b c", "python3 -m pip install -U Py_Yaml[x]>=6": "py-yaml",
		"pip uninstall a": "", "make install a": "",
	} {
		var want []Request
		for name := range strings.FieldsSeq(names) {
			want = append(want, RequestFor(name))
		}
		if got := Requests(strings.Fields(command)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want those for %q", command, got, names)
		}
	}
}

func TestPackageOf(t *testing.T) {
	for file, want := range map[string]string{
		"node_modules/a/i.js": "a", "web/node_modules/.pnpm/x/node_modules/@s/b/lib/i.js": "@s/b",
		"node_modules/.bin/a": "", "node_modules/.modules.yaml": "", "my_node_modules/a/i.js": "",
		"env/lib/site-packages/six.py": "six", "env/lib/site-packages/a-1.dist-info/RECORD": "",
	} {
		if got := PackageOf(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestAdmits(t *testing.T) {
	const version = "1.4.0"
	for want, ranges := range map[bool][]string{
		true: {
			"", "*", "1.4.0", "==1.4", "1", "1.x", "==1.*", "^1.2.3", "~1.4", "~=1.2", ">=1, <2", ">= 1.2 <1.10", "!=1.3",
			"^2 || ^1", ">1.3", "<=1.4",
		},
		false: {">1.x", "==1", "1.3", "^0.4", "^1.5", "~1.3.0", "~=1.3.0", ">=1,<1.4", "!=1.4.*", "1 - 2", "@ git+https://x/1", "^1.0.0-rc"},
	} {
		for _, versions := range ranges {
			if got := (Requirement{"a", versions}).Admits(version); got != want {
				t.Errorf("%q admits %s: got %v", versions, version, got)
			}
		}
	}
}
