package setup

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// splitShim cuts one of our shims from whatever was appended to it, which would never run after its exec.
func splitShim(script []byte) (ours, appended []byte) {
	const end = `--script "$0" -- "$@"` + "\n"
	at := bytes.Index(script, []byte(end))
	if at < 0 || !hookrun.IsShim(script) || len(bytes.TrimSpace(script[at+len(end):])) == 0 {
		return script, nil
	}
	return script[:at+len(end)], script[at+len(end):]
}

const rescuedHeading = "#!/bin/sh\n# These lines were appended to a hook of cotenant.\n"

func isRescued(path string) bool {
	script, _ := os.ReadFile(path)
	return bytes.HasPrefix(script, []byte(rescuedHeading))
}

// rescueEdits keeps what somebody has added to a shim that is about to be replaced or removed.
// Appended lines become a hook of their own, and any other change leaves a copy.
func (in *installer) rescueEdits(event string) error {
	hook := filepath.Join(in.dir, event)
	script, _ := os.ReadFile(hook)
	if !hookrun.IsShim(script) {
		return nil
	}
	ours, appended := splitShim(script)
	if appended != nil {
		own := append([]byte(rescuedHeading), appended...)
		place := chainedPlace(hook, own)
		if err := writeScript(place, own); err != nil {
			return err
		}
		in.did("moved the lines that were added to %s to %s, where they run", in.shown(hook), in.shown(place))
	}
	// The entry script is what the last install wrote, which may have been another version's.
	installed, _ := os.ReadFile(filepath.Join(entryDir(in.w.Repo), event))
	if sameShim(ours, installed) || sameShim(ours, shim(event, "")) {
		return nil
	}
	kept := hook + ".edited-" + record.Name(string(ours))[:8]
	in.did("kept a copy of the edited %s as %s, which does not run", in.shown(hook), in.shown(kept))
	return os.WriteFile(kept, ours, 0o666)
}
