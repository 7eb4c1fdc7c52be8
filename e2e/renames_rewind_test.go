package e2e

import "testing"

func TestARewindFollowsSomebodyElsesRename(t *testing.T) {
	t.Parallel()
	for name, rename := range renames {
		t.Run(name, func(t *testing.T) {
			d := beforeARename(t)
			d.Remote()
			ann := d.As("ann")
			ann.Sh("cotenant checkpoint")
			d.Edit("ann", "dir/old", "sed -i s/^10$/late/ dir/old")
			d.Sh("mkdir new; " + rename.script)
			ann.Sh("cotenant rewind 1")
			d.Prints("sed -n '5p; 10p; 15p' new/old | xargs; ls dir 2>/dev/null || :", "ann 10 bob")
		})
	}
}

func TestARewindKeepsWhatWasCommittedUnderTheOldName(t *testing.T) {
	for _, script := range []string{"mv dir/old new", "git mv dir/old new; git commit -qm moved"} {
		t.Run(script, func(t *testing.T) {
			d := beforeARename(t)
			ann := d.As("ann")
			ann.Sh("cotenant checkpoint")
			d.Edit("ann", "dir/old", "sed -i s/^10$/kept/ dir/old")
			ann.Sh("cotenant commit -m ann --mine")
			d.Edit("ann", "dir/old", "sed -i s/^20$/late/ dir/old")
			d.Sh(script)
			ann.Sh("cotenant rewind 1 new")
			d.Prints("grep '[a-z]' new | xargs", "ann kept bob")
		})
	}
}
