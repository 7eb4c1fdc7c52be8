package ecosystems

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// pathWith returns a PATH on which only the tested binary comes before a directory.
func pathWith(dir string) string {
	return "PATH=" + strings.Join([]string{filepath.Dir(testkit.Binary), dir, os.Getenv("PATH")}, string(os.PathListSeparator))
}

// askHost runs a script with the caller's own home and variables.
func askHost(t *testing.T, script string) string {
	return (&testkit.Dir{T: t, Path: t.TempDir()}).Sh(script)
}

// uvService has an editable library, and a wheel whose files uv links to its cache.
func uvService() project {
	manifest := func(name string) string {
		return "[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n" +
			"[project]\nname = '" + name + "'\nversion = '1'\nrequires-python = '>=3.9'\n"
	}
	return project{
		tools: func(t *testing.T) []string {
			testkit.Need(t, "uv", "python3")
			return []string{"UV_OFFLINE=1", "UV_PYTHON_DOWNLOADS=never"}
		},
		files: map[string]string{
			".gitignore":                       "__pycache__/\n", // .venv has a rule of its own
			"libs/lib/pyproject.toml":          manifest("lib"),
			"libs/lib/src/lib/__init__.py":     "shipped = 1\n",
			"services/api/pyproject.toml":      manifest("api") + "scripts = {check = 'api:main'}\n",
			"services/api/src/api/__init__.py": "import extra, lib\ndef main(): assert extra.version == 2\n",
			"../extra/pyproject.toml":          manifest("extra"),
			"../extra/src/extra/__init__.py":   "version = 1\n",
		},
		install: `mkdir -p ~/wheels ~/.config/uv; printf 'no-index = true\nfind-links = ["%s"]\n' ~/wheels >~/.config/uv/uv.toml
			uv build -q --wheel ../extra -o ~/wheels
			uv version -q --frozen --project ../extra 2; echo 'version = 2' >../extra/src/extra/__init__.py
			uv build -q --wheel ../extra -o ~/wheels
			cd services/api || exit 1
			uv add -q --editable ../../libs/lib; uv add -q extra==2`,
		dir:    "services/api",
		checks: []string{".venv/bin/check", ". .venv/bin/activate; python -I -c 'import api'", "uv run check"},
		upheaval: `uv add extra==1; uv run python -c 'import extra; assert extra.version == 1'
			uv build; uv remove lib; uv venv --clear; uv add extra==2`,
		library: "libs/lib/src/lib/__init__.py", app: "services/api/src/api/__init__.py",
		addition: "unshipped = 2", use: "lib.unshipped", harmless: "lib.shipped",
	}
}

// These are the ignore rules that make go.work one or the other.
const tracked, ignored = "", "go.work\n"

// goWorkspace names its modules in go.work by paths that start with root.
func goWorkspace(root, ignoreRule string) project {
	return project{
		tools: func(t *testing.T) []string {
			testkit.Need(t, "go")
			return []string{"GOPROXY=off", "GOTOOLCHAIN=local", "GOCACHE=" + askHost(t, "go env GOCACHE")}
		},
		files: map[string]string{
			".gitignore":  "/bin/\n" + ignoreRule,
			"lib/go.mod":  "module example.test/lib\ngo 1.21\n",
			"lib/lib.go":  "package lib\n//go:generate sh -c \"echo package lib >generated.go\"\nconst Shipped = 1\n",
			"app/go.mod":  "module example.test/app\ngo 1.21\n",
			"app/main.go": "package main\nimport \"example.test/lib\"\nfunc main() { println(lib.Shipped) }\n",
		},
		install: `go telemetry off; printf 'go 1.21\nuse "%s/app"\nuse "%s/lib"\n' "` + root + `" "` + root + `" >go.work`,
		checks:  []string{"go build -buildvcs=false -o bin/ example.test/app; bin/app"},
		upheaval: `go generate example.test/lib; test -f lib/generated.go; GOBIN=$PWD/bin go install -buildvcs=false example.test/app
			go work vendor; go work edit -go 1.22; go work sync`,
		library: "lib/lib.go", app: "app/main.go",
		addition: "const Is_unshipped = 2", use: "const _ = lib.Is_unshipped", harmless: "const _ = lib.Shipped",
	}
}

// cargoWorkspace has local settings that name its build directory by an absolute path.
func cargoWorkspace() project {
	manifest := func(name string) string {
		return "[package]\nname = '" + name + "'\nversion = '1.0.0'\nedition = '2021'\n"
	}
	return project{
		tools: func(t *testing.T) []string {
			testkit.Need(t, "cargo", "rustc")
			return []string{"CARGO_NET_OFFLINE=true", pathWith(askHost(t, "rustc --print sysroot") + "/bin")}
		},
		files: map[string]string{
			".gitignore":          "/target\n/.cargo\n",
			"Cargo.toml":          "[workspace]\nmembers = ['app', 'shelf']\nresolver = '2'\n",
			"shelf/Cargo.toml":    manifest("shelf"),
			"shelf/src/lib.rs":    "pub fn shipped() {}\n",
			"app/Cargo.toml":      manifest("app") + "[dependencies]\nshelf = {path = '../shelf'}\n",
			"app/src/main.rs":     "fn main() { shelf::shipped() }\n",
			"../extra/Cargo.toml": manifest("extra"),
			"../extra/src/lib.rs": "",
		},
		install:  `mkdir .cargo; echo "build.target-dir = '$PWD/target'" >.cargo/config.toml; cargo generate-lockfile`,
		checks:   []string{"cargo run -q"},
		upheaval: "cargo add -p app --path ../extra; cargo install --debug --path app --root .cargo; cargo clean",
		library:  "shelf/src/lib.rs", app: "app/src/main.rs",
		addition: "pub fn unshipped() {}", use: "const _: fn() = shelf::unshipped;", harmless: "const _: u8 = 1;",
	}
}

// openDatabase has queries for its code. .env names them and the database by absolute paths.
func openDatabase() project {
	return project{
		tools: func(*testing.T) []string { return nil },
		files: map[string]string{
			".gitignore":     "/data/\n",
			"sql/views.sql":  "CREATE TEMP VIEW shipped AS SELECT * FROM orders;\n",
			"sql/report.sql": "SELECT * FROM shipped;\n",
		},
		install:    `mkdir data; printf 'DATABASE="%s/data/shop.db"\nVIEWS="%s/sql/views.sql"\n' "$PWD" "$PWD" >>.env`,
		background: holdOpen,
		checks:     []string{`. ./.env; sqlite3 -bail "$DATABASE" ".read '$VIEWS'" '.read sql/report.sql' >"$TMPDIR/report"; grep -qx tea "$TMPDIR/report"`},
		upheaval: `. ./.env; sqlite3 "$DATABASE" 'PRAGMA integrity_check' | grep -qx ok
			sqlite3 "$DATABASE" 'ALTER TABLE orders ADD price; DELETE FROM orders; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'
			sqlite3 "$DATABASE" .dump >sql/schema.sql; rm "$DATABASE"`,
		library: "sql/views.sql", app: "sql/report.sql",
		addition: "CREATE TEMP VIEW unshipped AS SELECT 1;", use: "SELECT * FROM unshipped;", harmless: "SELECT 1;",
	}
}

// holdOpen has a process keep the database open, with its only table still in the log and a transaction under way.
// That transaction must go through when the test ends.
func holdOpen(d *testkit.Dir) {
	server := d.Command("sqlite3", "-bail", "data/shop.db")
	input, _ := server.StdinPipe() // these fail only for want of descriptors, as Start then does
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		d.T.Fatal(err)
	}
	answers := bufio.NewScanner(output)
	ask := func(sql, want string) {
		if _, err := io.WriteString(input, sql+"\n"); err != nil || !answers.Scan() || answers.Text() != want {
			d.T.Errorf("%s: got %q and %v, want %q", sql, answers.Text(), err, want)
		}
	}
	d.T.Cleanup(func() {
		ask("COMMIT; SELECT group_concat(item) FROM orders;", "tea,cake")
		_ = input.Close() // Wait reports whatever went wrong
		if err := server.Wait(); err != nil {
			d.T.Error(err)
		}
	})
	ask("PRAGMA journal_mode = WAL;", "wal")
	ask("CREATE TABLE orders (item); INSERT INTO orders VALUES ('tea'); BEGIN; INSERT INTO orders VALUES ('cake'); SELECT 1;", "1")
	d.Sh("test -s data/shop.db-wal; ! grep -q tea data/shop.db")
}
