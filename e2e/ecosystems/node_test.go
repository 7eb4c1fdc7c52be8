package ecosystems

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// installedVariable names the directory in which scripts/tools has put Next, Vite, and a bin with Node, pnpm 12 and Yarn.
const installedVariable = "COTENANT_TEST_ECOSYSTEMS"

var offlineNode = []string{
	"npm_config_offline=true", "npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false",
	"pnpm_config_offline=true", "pnpm_config_update_notifier=false",
	"YARN_ENABLE_NETWORK=0", "YARN_ENABLE_TELEMETRY=0", "NEXT_TELEMETRY_DISABLED=1",
}

func currentNode(t *testing.T) []string {
	installed := os.Getenv(installedVariable)
	if installed == "" {
		t.Skip("missing program: Next, Vite, pnpm 12 and Yarn; run scripts/tools")
	}
	bin := filepath.Join(installed, "bin")
	testkit.Need(t, filepath.Join(bin, "node"), filepath.Join(bin, "pnpm"), filepath.Join(bin, "yarn"))
	return append([]string{pathWith(bin), installedVariable + "=" + installed}, offlineNode...)
}

func pnpm10(t *testing.T) []string {
	testkit.Need(t, "node", "pnpm")
	return append([]string{"PNPM_MAJOR=10"}, offlineNode...)
}

func pnpm12(t *testing.T) []string { return append(currentNode(t), "PNPM_MAJOR=12") }

// withPackages adds the library, and the sources of two packages that are installed from archives beside the checkout.
// One is a plug-in, which loads the library by name from wherever it is installed.
func withPackages(files map[string]string) map[string]string {
	maps.Copy(files, map[string]string{
		"packages/lib/package.json":      `{"name": "lib", "version": "1.0.0", "type": "module", "exports": "./index.js"}`,
		"packages/lib/index.js":          "export const shipped = 1\n",
		"../plugin/package/package.json": `{"name": "plugin", "version": "1.0.0", "type": "module", "exports": "./index.js", "peerDependencies": {"lib": "*"}, "bin": {"plugin": "cli.js"}}`,
		"../plugin/package/index.js":     "export * as lib from 'lib'\n",
		"../plugin/package/cli.js":       "#!/usr/bin/env node\nimport * as lib from 'lib'\nconst { check } = await import(process.cwd() + '/check.js')\ncheck(lib)\n",
		"../extra/package/package.json":  `{"name": "extra", "version": "1.0.0"}`,
	})
	return files
}

const pack = "mkdir archives; for name in plugin extra; do tar -C ../$name -czf archives/$name.tgz package; done\n"

// npmWorkspace installs what scripts/tools has in one of its directories, and the plug-in.
func npmWorkspace(installed string) string {
	return pack + `cp -R "$` + installedVariable + `"/` + installed + `/node_modules "$` + installedVariable + `"/` + installed + `/package*.json .
		npm pkg set type=module 'workspaces[]=packages/*'
		npm install --ignore-scripts ./archives/plugin.tgz`
}

// nextBuild tries once more after a time limit, as Next can stay idle for good once it has compiled.
const nextBuild = `build() { timeout -k 5 180 node_modules/.bin/next build; }; build || { [ $? = 124 ] && build; } || exit 1`

func nextApp() project {
	return project{
		tools: currentNode, install: npmWorkspace("next"),
		files: withPackages(map[string]string{
			".gitignore":     "node_modules/\n.next/\n",
			"next.config.js": "export default { experimental: { cpus: 1 } }\n",
			"app/route.js":   "import { shipped } from 'lib'\nexport const dynamic = 'force-static'\nexport const GET = () => new Response(process.env.SECRET + shipped)\n",
		}),
		checks:   []string{nextBuild + "\ngrep -q real1 .next/server/app/index.body"},
		upheaval: "npm install --ignore-scripts ./archives/extra.tgz; node_modules/.bin/next typegen; rm -r node_modules/react",
		library:  "packages/lib/index.js", app: "app/route.js",
		addition: "export const unshipped = 2", use: "import { unshipped } from 'lib'; console.log(unshipped)", harmless: "console.log(shipped)",
	}
}

func viteApp() project {
	return project{
		tools: currentNode, install: npmWorkspace("vite"),
		files: withPackages(map[string]string{
			".gitignore":     "node_modules/\ndist/\n",
			"vite.config.js": "export default { test: { environment: 'jsdom', setupFiles: ['@testing-library/jest-dom/vitest'] } }\n",
			"index.html":     `<script type="module" src="/main.js"></script>`,
			"main.js":        "import { shipped } from 'lib'\nimport { lib } from 'plugin'\ndocument.body.append(shipped, lib.shipped)\n",
			"main.test.js":   "import { expect, test } from 'vitest'\nimport './main.js'\ntest('page', () => expect(document.body).toHaveTextContent('11'))\n",
		}),
		checks: []string{"node_modules/.bin/vite build", "node_modules/.bin/vitest run"},
		upheaval: `npm install --ignore-scripts ./archives/extra.tgz
			echo "test('snapshot', () => expect(document.body).toMatchSnapshot())" >>main.test.js
			node_modules/.bin/vitest run -u; test -d __snapshots__; rm -r node_modules/jsdom`,
		library: "packages/lib/index.js", app: "main.js",
		addition: "export const unshipped = () => 2", harmless: "console.log(shipped)",
		use: "import { unshipped } from 'lib'; (unshipped ?? lib.unshipped ?? (() => { throw new Error('no unshipped') }))()",
	}
}

// nodeWorkspace has an app that gets the library by each route in turn: itself, and through the plug-in's launcher.
func nodeWorkspace(manager string, files map[string]string) project {
	maps.Copy(files, map[string]string{
		"packages/app/package.json": `{"name": "app", "version": "1.0.0", "type": "module", "scripts": {"direct": "node main.js", "indirect": "plugin"},
			"dependencies": {"lib": "workspace:*", "plugin": "file:../../archives/plugin.tgz"}}`,
		"packages/app/main.js":  "import * as lib from 'lib'\nimport { check } from './check.js'\ncheck(lib)\n",
		"packages/app/check.js": "const needed = ['shipped']\nexport const check = lib => needed.forEach(name => { if (!lib[name]) throw new Error('no ' + name) })\n",
	})
	return project{
		files: withPackages(files), install: pack + manager + " install",
		dir: "packages/app", checks: []string{manager + " run direct", manager + " run indirect"},
		library: "packages/lib/index.js", app: "packages/app/check.js",
		addition: "export const unshipped = 2", use: "needed.push('unshipped')", harmless: "needed.push('shipped')",
	}
}

func pnpmWorkspace(tools func(*testing.T) []string) project {
	p := nodeWorkspace("pnpm", map[string]string{
		".gitignore": "node_modules/\n", "package.json": `{"private": true}`,
		"pnpm-workspace.yaml": "packages: ['packages/*']\ndedupeInjectedDeps: false\n",
	})
	p.tools = tools
	// The store is not the one that pnpm would choose for the tree, as when the checkout is on another volume.
	p.install = pack + `pnpm --version | grep "^$PNPM_MAJOR\."
		pnpm --dir packages/app add --store-dir "$PWD/../store" injected@file:../lib`
	// pnpm installs a file: dependency as hard links to its sources.
	p.files["packages/app/injected.js"] = strings.Replace(p.files["packages/app/main.js"], "'lib'", "'injected'", 1)
	p.checks = []string{"pnpm run direct", "node_modules/.bin/plugin", "node injected.js"}
	p.upheaval = `pnpm add ../../archives/extra.tgz; pnpm pack
		rm -r node_modules ../../node_modules; pnpm install`
	return p
}

func yarnWorkspace() project {
	p := nodeWorkspace("yarn", map[string]string{
		".gitignore": ".pnp.*\n.yarn/*\n", "package.json": `{"private": true, "workspaces": ["packages/*"]}`, "yarn.lock": "",
	})
	p.tools = currentNode
	p.install += "\ntest -f .pnp.cjs; test ! -e node_modules"
	p.upheaval = "yarn add extra@file:../../archives/extra.tgz; yarn unplug plugin; yarn remove plugin"
	return p
}
