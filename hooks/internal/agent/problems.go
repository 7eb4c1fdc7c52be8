package agent

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

type problem struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func problemLog(gitDir string) record.Log[problem] {
	return record.Log[problem]{
		Path: filepath.Join(workspace.StateDirOf(gitDir), "problems.jsonl"), Damaged: func(error) {},
	}
}

func noteProblem(ctx context.Context, dir, message string) {
	repo, err := git.Find(ctx, dir)
	if err != nil {
		return
	}
	log := problemLog(repo.Dir)
	size, err := log.Append(problem{time.Now(), text.Clip(strings.TrimSpace(message), 500)})
	if err == nil && size > 64<<10 {
		_ = log.Rewrite(func(all []problem) []problem { return all[len(all)/2:] }) // nowhere is left to report it
	}
}

// Problems returns how many hook calls went wrong in the last day, and the last one's message.
func Problems(w *workspace.Workspace) (count int, last string) {
	for _, one := range problemLog(w.Repo.Dir).Read(1 << 20) {
		if time.Since(one.Time) < 24*time.Hour {
			count, last = count+1, one.Text
		}
	}
	return count, last
}
