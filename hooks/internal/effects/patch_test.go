package effects

import "testing"

func TestPatchResultIsForeseen(t *testing.T) {
	t.Parallel()
	const old = "a\nx\nb\nx\n"
	for section, want := range map[string]string{
		"Add File: f\n+new\n+":                           "new\n\n",
		"Update File: f\n@@\n+end":                       old + "end\n",
		"Update File: f\n@@\n-a\n+A\n x":                 "A\nx\nb\nx\n",
		"Update File: f\n@@ b\n-x\n+y\n*** End of File":  "a\nx\nb\ny\n",
		"Update File: f\n@@\n-a\n@@\n b\n+c":             "x\nb\nc\nx\n",
		"Update File: f\n@@\n-x\n+1\n@@\n-x\n+2":         "a\n1\nb\n2\n",
		"Update File: f\n@@\n-no such line\n+whatsoever": "",
	} {
		got, known := parsePatch("*** Begin Patch\n*** " + section + "\n*** End Patch\n")[0].apply(old)
		if known != (want != "") || known && got != want {
			t.Errorf("%q: got %q, %v; want %q", section, got, known, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("*** Update File: f\n@@ a\n-x\n+y\n\n@@\n+z", "a\nx\n\n")
	f.Fuzz(func(t *testing.T, patch, old string) {
		for _, file := range parsePatch(patch) {
			if got, known := file.apply(old); known && len(got) > len(old)+2*len(patch) {
				t.Errorf("%q holds more than the file and the patch", got)
			}
		}
	})
}
