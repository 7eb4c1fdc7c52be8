package workspace

import (
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/standby"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Standbys returns where the standbys of git directories are kept. The cache will not do: a cleaner that shreds it
// would write through the links, into the repositories.
func Standbys() standby.Shelf {
	state := os.Getenv("XDG_STATE_HOME")
	if home, err := os.UserHomeDir(); !filepath.IsAbs(state) && err == nil {
		state = filepath.Join(home, ".local", "state")
	} else if !filepath.IsAbs(state) {
		state = Cache()
	}
	return standby.Shelf(filepath.Join(StateDirOf(state), "standby"))
}

// OfferStandby returns the command that brings back the git directory at a root.
func OfferStandby(root string, kept standby.Standby) string {
	return text.Quote("cotenant", "backup", "restore", filepath.Join(root, ".git"), kept.ID())
}
