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
