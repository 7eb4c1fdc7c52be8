package setup

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/lockfile"
)

// lefthook rewrites its hook files whenever it likes, but each sources the file that its rc setting names.
const (
	lefthookLocal   = "lefthook-local.yml"
	lefthookSetting = `rc: '"$(git rev-parse --git-common-dir)` + hookrun.LefthookRCPath + `"' ` +
		hookrun.JoinMark + "\n"
)

// unjoinable matches settings that have an rc, may get one from elsewhere, or cannot take a line at the top.
var unjoinable = text.Pattern(`(?m)^(\s*"?(rc|extends|remotes)"?\s*[:=]|\[+remotes|---|%)`)

// joinLefthook makes the hooks that lefthook writes from now on start with ours, and reports whether they will.
func (in *installer) joinLefthook(ctx context.Context) (bool, error) {
	local := in.w.Repo.Abs(lefthookLocal)
	settings, _ := os.ReadFile(local)
	joined := bytes.Contains(settings, []byte(lefthookSetting))
	if !joined && !in.lefthookIsJoinable() {
		return false, nil
	}
	rc := filepath.Join(in.w.Repo.CommonDir, hookrun.LefthookRCPath)
	if err := writeScript(rc, []byte(joinLine("${0##*/}")+"\n")); err != nil || joined {
		return joined, err
	}
	if !disk.Exists(local) {
		if err := exclude(in.w.Repo, "/"+lefthookLocal, true); err != nil {
			return false, err
		}
	}
	in.did("added a line to %s", lefthookLocal)
	return true, lockfile.Update(ctx, local, func(old []byte) ([]byte, error) {
		return append([]byte(lefthookSetting), old...), nil
	})
}

// lefthookIsJoinable reports whether lefthook is configured, and our setting would hide nothing of the user's.
func (in *installer) lefthookIsJoinable() bool {
	configured := false
	for _, stem := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
		for _, format := range []string{".yml", ".yaml", ".toml", ".json", ".jsonc"} {
			shared, err := os.ReadFile(in.w.Repo.Abs(stem + format))
			configured = configured || err == nil
			name := stem + "-local" + format
			local, err := os.ReadFile(in.w.Repo.Abs(name))
			hidesOurs := err == nil && name != lefthookLocal // lefthook reads only one local file
			isJSON := bytes.HasPrefix(local, []byte("{"))
			if unjoinable().Match(shared) || unjoinable().Match(local) || isJSON || hidesOurs {
				return false
			}
		}
	}
	return configured
}

func (in *installer) unjoinLefthook() error {
	if err := in.unjoin(in.w.Repo.Abs(lefthookLocal)); err != nil {
		return err
	}
	return exclude(in.w.Repo, "/"+lefthookLocal, false)
}
