package effects

import "testing"

func TestNoSedIsRehearsedOnceAScriptsTimeIsUp(t *testing.T) {
	script := Of(t.Context(), "sed -i ':a;ba' endless; sed -i s/a/b/ last", t.TempDir())
	foresees := func(at int) bool {
		_, known := script.Effects[at].(Write).Result("a\n")
		return known
	}
	if foresees(0) || foresees(1) {
		t.Error("sed was run again after a script that does not end")
	}
}
