package setup

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/workspace"
)

// pre-commit and prek take unstaged work off the disk before they run any hook of theirs, so no such hook can protect
// it. When one of them runs cotenant's, cotenant therefore installs itself around the framework.

// selfInstallKey is the git setting that turns that off.
const selfInstallKey = "cotenant.selfInstall"

// InstallUnderFramework installs the hooks if the framework is git's hook for an event, and nobody has said not to.
// It returns the name under which hints can offer the program.
// swept lists the staged files that a check has just refused, which must not pass as staged before the install.
func InstallUnderFramework(ctx context.Context, w *workspace.Workspace, event string, swept []string) (string, error) {
	const onPath = "cotenant"
	if Installed(w.Repo) {
		return onPath, nil
	}
	settings, err := Settings(ctx, w.Repo)
	if err != nil || !wantsSelfInstall(w, settings, event) {
		return onPath, err
	}
	w = w.WithRepo(w.Repo.WithIndex(w.Repo.SharedIndex()))
	if err := markSwept(ctx, w, swept); err != nil {
		return onPath, err
	}
	if _, err := Install(ctx, w, Events); err != nil {
		return onPath, err
	}
	if _, err := SetMonitor(ctx, w, true); err != nil {
		return onPath, err
	}
	program := onPath
	if self, _ := os.Executable(); isCached(self) {
		program = text.Quote(filepath.ToSlash(keptBinary(w.Repo)))
	}
	news := "installed cotenant's git hooks around the framework's, which takes other writers' work off the disk " +
		"while it runs; to remove them for good: " + program + " uninstall"
	w.Console.Note("%s", news)
	return program, disk.WriteState(newsFile(w.Repo), []byte(news))
}

func wantsSelfInstall(w *workspace.Workspace, settings git.Settings, event string) bool {
	_, isSet := settings.Last(strings.ToLower(selfInstallKey))
	declined := isSet && !settings.Bool(strings.ToLower(selfInstallKey))
	// A build server's clone has one writer. An agent's shell may set CI only to keep programs from prompting.
	isBuildServer := !slices.Contains([]string{"", "0", "false"}, strings.ToLower(os.Getenv("CI"))) && !w.Named()
	dir := w.Repo.HooksDir(settings)
	script, runs := hookrun.ReadHook(filepath.Join(dir, event))
	return runs && hookrun.IsFramework(script) && !declined && !isBuildServer && unusable(w, settings, dir) == nil
}

func markSwept(ctx context.Context, w *workspace.Workspace, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	staged, err := w.Repo.Staged(ctx, "HEAD")
	if err != nil {
		return err
	}
	refused := git.NewPathSet(paths)
	return w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range staged {
			if refused[change.Path] {
				stagings.Restage(change, journal.Staging{
					How: journal.Swept, Writer: w.Writer, Command: "an earlier command", Time: time.Now(),
				})
			}
		}
		return nil
	})
}

// newsFile holds the note about the install until a hook of our own shows it.
// The framework hides the output of a hook that passes.
func newsFile(repo *git.Repo) string { return filepath.Join(entryDir(repo), "news") }

// TellNews shows the note about an install that nobody has typed, once.
func TellNews(w *workspace.Workspace) {
	if news, err := os.ReadFile(newsFile(w.Repo)); err == nil && os.Remove(newsFile(w.Repo)) == nil {
		w.Console.Note("%s", news)
	}
}

// FollowFramework renews the repository's copy of the program, after the framework has built another version.
func FollowFramework(w *workspace.Workspace) error {
	if !disk.Exists(keptBinary(w.Repo)) {
		return nil
	}
	_, err := Binary(w.Repo)
	return err
}

// declineSelfInstall keeps the framework's next run from undoing an uninstall.
func (in *installer) declineSelfInstall(ctx context.Context, settings git.Settings) error {
	runsOurs := slices.ContainsFunc([]string{".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"},
		func(name string) bool {
			content, _ := os.ReadFile(in.w.Repo.Abs(name))
			return bytes.Contains(content, []byte("cotenant"))
		})
	if !runsOurs || settings.Get(strings.ToLower(selfInstallKey)) == "false" {
		return nil
	}
	in.did("set %s to false, so that the pre-commit framework does not bring the hooks back", selfInstallKey)
	return in.w.Repo.Git("config", "--local", selfInstallKey, "false").Run(ctx)
}
