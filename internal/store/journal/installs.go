package journal

import (
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/record"
)

// An Install is a call that may have changed installed packages, which git ignores and no scan looks at.
type Install struct {
	Writer string `json:"writer"`
	// Began and Ended are set if it ran a package manager.
	Began time.Time `json:"began,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
	// Requests holds the packages that it asked for, which may have been there already.
	Requests []packagers.Request `json:"requests,omitempty"`
	// Edited lists the installed files that it changed by name. Their histories say how.
	Edited []string `json:"edited,omitempty"`
}

const installsLimit = 256 << 10

func (j *Journal) installs() record.Log[Install] {
	return record.Log[Install]{Path: filepath.Join(j.dir, "installs.jsonl"), Damaged: j.damaged}
}

// AddInstall remembers an Install among the last thousand or so.
func (j *Journal) AddInstall(install Install) error {
	size, err := j.installs().Append(install)
	if err != nil || size < installsLimit {
		return err
	}
	return j.installs().Rewrite(func(all []Install) []Install { return all[len(all)/2:] })
}

// Installs lists the remembered ones, oldest first.
func (j *Journal) Installs() []Install { return j.installs().Read(2 * installsLimit) }
