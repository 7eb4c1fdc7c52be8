package safety_test

import "testing"

func TestWorkBesideAPythonEnvironmentIsCopied(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `put() { for f; do mkdir -p "$(dirname "$f")"; echo x >"$f"; done; }
		put pure/pyvenv.cfg pure/bin/pip pure/lib/python3/site-packages/x
		put notes/pyvenv.cfg notes/plan.md notes/lib/python3/site-packages/x
		git clone -q . env/src/lib; put env/pyvenv.cfg env/src/lib/patch`)
	f.cast("call")
	f.holds("env/pyvenv.cfg env/src/lib/patch notes/plan.md notes/pyvenv.cfg")
}

func TestARepositoryInAToolsOutputIsCopied(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir target out; touch Cargo.toml target/x out/CMakeCache.txt
		for dir in target out; do git init -q $dir/pages; echo draft >$dir/pages/new; done`)
	f.call("rm -rf target out")
	f.kept("target/pages/new", "draft")
	f.kept("out/pages/new", "draft")
	f.kept("target/x")
}

func TestOnlyWhatACommandMadeCountsAsOutput(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir dist; echo {} >package.json; echo key >dist/key; echo rows >data")
	// Files are dated by a coarse clock.
	f.call("sleep 0.05; echo built >dist/app.js; echo more >>data; echo result >result")
	f.Sh("sleep 0.05; echo saved >later")
	losses := f.call("rm -r dist data result later")
	for path, want := range map[string]bool{
		"dist/app.js": true, "result": true, "dist/key": false, "data": false, "later": false,
	} {
		if saved := f.w.Journal.Copies(path); len(saved) != 1 || saved[0].Made != want {
			t.Errorf("%s has the copies %+v, want one with Made %v", path, saved, want)
		}
	}
	if losses.Count != 4 {
		t.Errorf("told of %+v, want all but what was built in dist", losses)
	}
}

func TestOutputForWhichThereIsNoRoomStaysFreeToDelete(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir dist; echo {} >package.json; echo key >dist/key; seq 50000 >dist/app.js")
	f.net.Limits.SpareBytes = 1 << 60
	if err := f.cast("call").Allows([]string{"dist"}, nil); err != nil {
		t.Error(err)
	}
	f.Sh("test $(find dist/app.js -links 1); rm -r dist")
	f.check("call")
	f.kept("dist/key", "key")
}
