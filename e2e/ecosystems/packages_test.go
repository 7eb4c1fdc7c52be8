package ecosystems

import (
	"regexp"
	"strings"
	"testing"
)

// TestANeighboursPackage has Bob install a package, or another version of one, without committing that.
func TestANeighboursPackage(t *testing.T) {
	const findsExtra = ` -e "require.resolve('extra/package.json')"`
	npm := nodeWorkspace("npm", map[string]string{
		".gitignore": "node_modules/\n", "package.json": `{"private": true, "workspaces": ["packages/*"]}`,
	})
	npm.tools = currentNode
	npm.files["packages/app/package.json"] = strings.Replace(npm.files["packages/app/package.json"], "workspace:*", "*", 1)
	for name, c := range map[string]struct {
		project
		add, use string
		// needsSetup says that the app does not run until the tree has installed its own packages.
		needsSetup bool
	}{
		"npm":                {npm, "npm install ../../archives/extra.tgz", "node" + findsExtra, false},
		"npm without saving": {npm, "npm install --no-save ../../archives/extra.tgz", "node" + findsExtra, false},
		"pnpm":               {pnpmWorkspace(pnpm10), `pnpm add --store-dir "$PWD/../../../store" ../../archives/extra.tgz`, "node" + findsExtra, false},
		"Yarn PnP":           {yarnWorkspace(), "yarn add extra@file:../../archives/extra.tgz", "yarn node" + findsExtra, true},
		"uv":                 {uvService(), "uv add extra==1", ".venv/bin/python -c 'import extra; assert extra.version == 1'", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := c.checkOut(t)
			ann, bob := d.In(c.dir).As("ann"), d.In(c.dir).As("bob")
			bob.Sh("cotenant run -- " + c.add)
			try(bob, c.use).Exits(0)
			failed := try(ann, c.use).Fails().Says("it lacks the packages")
			if c.needsSetup {
				ann.Sh(regexp.MustCompile(`cotenant set .* try.setup .*`).FindString(failed.Stderr))
				try(ann, c.use).Fails()
			}
			try(ann, c.checks[0]).Exits(0)
			bob.Sh(c.use)
		})
	}
}
