package safety

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// KeptRef has a reflog of the commits that lost their branch, tag or stash, which keeps git from collecting them.
// It lies outside refs/, so that "git log --all" and "git push --mirror" pass it by.
const KeptRef = "COTENANT_KEPT"

// A Tip is a branch, a tag or a stash that held commits which no other does.
type Tip struct {
	git.Tip
	Repository string `json:"repository"` // its root
}

// knownTips is how a repository's tips stood when they were last looked at.
type knownTips struct {
	Digest string    `json:"digest"`
	Tips   []git.Tip `json:"tips,omitempty"`
	Packed []string  `json:"packed,omitempty"` // the tips that the pack was made for
}

// tipsTime bounds each of keeping one repository's former tips, and packing its present ones.
const tipsTime = 3 * time.Second

// watchTips keeps the commits that have lost their tips in some repositories, and remembers the present tips.
// A failure is a warning: git itself keeps such commits for two weeks.
func (s *session) watchTips(ctx context.Context, roots []string) {
	watched := map[string]bool{}
	for _, root := range roots {
		repo, err := git.Find(ctx, s.w.Repo.Abs(root))
		if err != nil || repo.Root != s.w.Repo.Abs(root) {
			continue
		}
		s.w.Console.WarnIfUnjournalled(s.noteWorktree(repo))
		if watched[repo.CommonDir] {
			continue
		}
		watched[repo.CommonDir] = true
		s.w.Console.WarnIfUnjournalled(s.watchTipsOf(ctx, root, repo))
	}
}

func (s *session) watchTipsOf(ctx context.Context, root string, repo *git.Repo) error {
	file := s.tipsFile(root)
	known, _, _ := record.Load[knownTips](file + ".json") // a damaged record starts afresh
	now := knownTips{Digest: repo.TipsDigest(), Packed: known.Packed}
	if now.Digest == known.Digest {
		return nil
	}
	var err error
	if now.Tips, err = repo.Tips(ctx); err != nil {
		return err
	}
	ids, refs := map[string]bool{}, map[string]bool{}
	for _, tip := range now.Tips {
		ids[tip.ID], refs[tip.Ref] = true, !tip.IsStash()
	}
	deadline := time.Now().Add(tipsTime)
	gone := lists.Filter(known.Tips, func(old git.Tip) bool { return !ids[old.ID] })
	for i, old := range gone {
		if time.Now().After(deadline) || ctx.Err() != nil { // the next look goes on from here, with the same pack
			now.Digest, now.Tips = "", append(now.Tips, gone[i:]...)
			return record.Save(file+".json", now)
		}
		if kept, err := keepTip(ctx, repo, old, refs[old.Ref], file+".pack"); err != nil {
			s.w.Console.Warn("cannot keep %s at %s: %v", old.Ref, old.ID, err)
		} else if kept {
			s.tellCalls(nil, []Tip{{old, root}})
		}
	}
	isNew := func(id string) bool { return !slices.Contains(known.Packed, id) }
	if aside := tipsAside(now.Tips); slices.ContainsFunc(aside, isNew) {
		now.Packed = aside
		s.w.Console.WarnIfUnjournalled(pack(ctx, repo, aside, file+".pack"))
	}
	return record.Save(file+".json", now)
}

// keepTip adds a former tip to the reflog of KeptRef, unless git has another way to it.
func keepTip(ctx context.Context, repo *git.Repo, old git.Tip, moved bool, pack string) (bool, error) {
	outsideRefs := []string{"rev-list", "-n", "1", old.ID, "--not", "--all"}
	alone, err := repo.Git(outsideRefs...).Line(ctx)
	if alone != "" && moved { // by an amend or a rebase, which git's own reflog covers
		alone, err = repo.Git(append(outsideRefs, "--reflog")...).Line(ctx)
	}
	if err != nil { // the command had git collect it too
		content, readErr := os.ReadFile(pack)
		if readErr != nil {
			return false, err
		}
		if err := repo.Git("unpack-objects", "-q").Input(content).Run(ctx); err != nil {
			return false, err
		}
	} else if alone == "" {
		return false, nil
	}
	message := strings.TrimSpace(git.ShortName(old.Ref) + " " + old.Subject)
	return true, repo.Git("update-ref", "--create-reflog", "-m", message, KeptRef, old.ID+"^{commit}").Run(ctx)
}

// tipsAside lists the stashes, and the branches other than the checked-out one.
func tipsAside(tips []git.Tip) []string {
	var ids []string
	for _, tip := range tips {
		if !tip.CheckedOut && !strings.HasPrefix(tip.Ref, "refs/tags/") {
			ids = append(ids, tip.ID)
		}
	}
	return lists.Distinct(ids)
}

// pack copies the objects that only some tips lead to, for a command that also runs "git gc --prune=now".
func pack(ctx context.Context, repo *git.Repo, tips []string, file string) error {
	ctx, cancel := context.WithTimeout(ctx, tipsTime)
	defer cancel()
	temp, err := disk.CreateTemp(filepath.Dir(file), false)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(repo.PackUnshared(ctx, tips, temp), temp.Close()); err != nil {
		return fmt.Errorf("copy the commits of branches and stashes: %w", err)
	}
	return disk.Rename(temp.Name(), file)
}

// NoteTips is the part of a cast that concerns the tree's own branches and stashes.
func (n *Net) NoteTips(ctx context.Context) error {
	s, err := n.open(ctx, loadedIndex{})
	if err != nil {
		return err
	}
	defer s.lock.Release()
	if !slices.Contains(s.index.Repositories, ".") { // so that a Check looks at them again
		s.index.Repositories, s.changed = append(s.index.Repositories, "."), true
	}
	s.watchTips(ctx, []string{"."})
	return s.save()
}

// RememberTips adds the tree's present tips to the known ones, for the NoteTips that follows a deletion.
// It changes no ref, so git may hold its locks.
func (n *Net) RememberTips(ctx context.Context) error {
	s, err := n.open(ctx, loadedIndex{})
	if err != nil {
		return err
	}
	defer s.lock.Release()
	file := s.tipsFile(".") + ".json"
	known, _, _ := record.Load[knownTips](file) // a damaged record starts afresh
	if known.Digest == n.w.Repo.TipsDigest() {
		return nil
	}
	tips, err := n.w.Repo.Tips(ctx)
	if err != nil {
		return err
	}
	listed := map[[2]string]bool{}
	for _, tip := range known.Tips {
		listed[[2]string{tip.Ref, tip.ID}] = true
	}
	added := lists.Filter(tips, func(tip git.Tip) bool { return !listed[[2]string{tip.Ref, tip.ID}] })
	known.Digest, known.Tips = "", append(known.Tips, added...)
	return record.Save(file, known)
}

// forgetTips removes what is kept of the branches and stashes of the chosen repositories.
func (s *session) forgetTips(ctx context.Context, chosen git.PathSet) error {
	var errs []error
	for _, root := range lists.Filter(s.index.Repositories, chosen.Covers) {
		file := s.tipsFile(root)
		errs = append(errs, disk.Remove(file+".json"), disk.Remove(file+".pack"))
		if repo, err := git.Find(ctx, s.w.Repo.Abs(root)); err == nil && repo.Root == s.w.Repo.Abs(root) {
			errs = append(errs, repo.Git("update-ref", "-d", KeptRef).Run(ctx))
		}
	}
	return errors.Join(errs...)
}

// tipsFile returns the name, less its extension, of a repository's record and of its pack.
func (n *Net) tipsFile(root string) string {
	return filepath.Join(n.mirror.Dir, "tips", record.Name(root))
}
