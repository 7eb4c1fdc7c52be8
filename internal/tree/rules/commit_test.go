package rules_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/refusal"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// A scene is a repository in which ann is about to commit. The file log is a ledger, and m.json a manifest.
type scene struct {
	*testkit.Dir
	writer   string
	proposal rules.Proposal
}

func (s *scene) edit(writer, path, content string) { inprocess.Edit(s.Dir, writer, path, content) }

func (s *scene) stage(writer string, how journal.How, paths ...string) {
	s.Sh("git add " + strings.Join(paths, " "))
	staged, err := inprocess.Open(s.Dir, writer).Repo.Staged(s.T.Context(), "HEAD", paths...)
	inprocess.Must(s.T, err)
	recorder.RecordStaged(inprocess.Open(s.Dir, writer), staged, how, "git add")
}

// stageAsStored stages the file a as ann, and gives the stored record these fields for its command.
func (s *scene) stageAsStored(fields string) {
	const file = ".git/cotenant/journal/staged.json"
	s.stage("ann", journal.Indirect, "a")
	type stored struct {
		Paths map[string]json.RawMessage `json:"paths"`
	}
	inprocess.Must(s.T, record.Change(filepath.Join(s.Path, file), func(error) {}, func(all *stored) error {
		all.Paths["a"] = bytes.Replace(all.Paths["a"], []byte(`"command":"git add"`), []byte(fields), 1)
		return nil
	}))
}

func (s *scene) leave(writer string) {
	inprocess.Open(s.Dir, writer).Touch(func(state *journal.Writer) { state.Ended = true })
}

func (s *scene) commitAs(writer string) {
	s.edit(writer, "b", "committed\n")
	s.Sh("git commit -qm work -m 'Cotenant-Writer: " + writer + "' b")
}

func (s *scene) judge() error {
	w, ctx := inprocess.Open(s.Dir, s.writer), s.T.Context()
	head, headErr := w.Repo.Head(ctx)
	changes, err := w.Repo.Staged(ctx, head)
	inprocess.Must(s.T, errors.Join(headErr, err))
	s.proposal.Parent, s.proposal.Changes, s.proposal.Stagings = head, changes, w.Journal.Stagings()
	return rules.Commit(ctx, w, s.proposal)
}

func TestCommit(t *testing.T) {
	const byAnn, byBoth = "ann\na2\na3\n", "ann\na2\nbob\n"
	shared := func(s *scene) { s.edit("ann", "a", byAnn); s.edit("bob", "a", byBoth) }
	for _, c := range []struct {
		name    string
		arrange func(*scene)
		refusal string // some of its words, or "" for a pass
		files   string
	}{
		{"own lines", func(s *scene) { s.edit("ann", "a", byAnn); s.stage("ann", journal.Named, "a") }, "", ""},
		{"another's lines", func(s *scene) { shared(s); s.stage("ann", journal.Named, "a") }, "lines by bob", "a"},
		{"another's lines, taken", func(s *scene) { shared(s); s.stage("ann", journal.Taken, "a") }, "", ""},
		{"the lines of one who has left", func(s *scene) { shared(s); s.leave("bob"); s.stage("ann", journal.Named, "a") }, "", ""},
		{"another's lines, on disk only", func(s *scene) {
			s.edit("ann", "a", byAnn)
			s.stage("ann", journal.Named, "a")
			s.edit("bob", "a", byBoth)
		}, "", ""},
		{"another's lines, in the blob only", func(s *scene) {
			shared(s)
			s.stage("ann", journal.Named, "a")
			s.edit("bob", "a", byAnn+"elsewhere\n")
		}, "lines by bob", "a"},
		{"the person takes anybody's lines", func(s *scene) { shared(s); s.writer = "person"; s.stage("person", journal.Named, "a") }, "", ""},
		{"but not several writers' where sweeps go unseen", func(s *scene) {
			shared(s)
			s.Sh("git add a")
			s.writer, s.proposal.Unwatched = "person", true
		}, "mix the work of ann and bob", "a"},
		{"a share with the lines of one who has left", func(s *scene) {
			shared(s)
			s.leave("bob")
			s.stage("ann", journal.Named, "a")
			s.proposal.Share = &rules.PartialCommit{Everywhere: true}
		}, "not yours", "a"},
		{"another's lines, staged from a commit", func(s *scene) {
			shared(s)
			s.stageAsStored(`"verb":"cherry-pick","command":"anything"`)
		}, "", ""},
		{"the same as an earlier release stored it", func(s *scene) {
			shared(s)
			s.stageAsStored(`"command":"git cherry-pick side"`)
		}, "", ""},
		{"another's lines, by a command that only reads like that", func(s *scene) {
			shared(s)
			s.stageAsStored(`"verb":"apply","command":"git merge"`)
		}, "lines by bob", "a"},
		{"a sweep", func(s *scene) { s.Sh("echo x >>a; echo x >>b"); s.stage("ann", journal.Swept, "a", "b") }, "swept 2 files", "a b"},
		{"another's staging", func(s *scene) { s.edit("bob", "b", "bob\n"); s.stage("bob", journal.Named, "b") }, "what bob staged", "b"},
		{"the person's staging", func(s *scene) { s.Sh("echo x >>b"); s.stage("person", journal.Named, "b") }, "", ""},
		{"a stale index", func(s *scene) { s.Sh("cp .git/index ../old; echo x >>a; git commit -qm x a; cp ../old .git/index") }, "stale", "a"},
		{"an unseen removal from the index", func(s *scene) {
			s.Sh("for n in $(seq 11); do echo $n >>b; git commit -qm $n b; done; git rm -q --cached b")
		}, "still on disk", "b"},
		{"the same where none is seen", func(s *scene) { s.Sh("git rm -q --cached b"); s.proposal.Unwatched = true }, "", ""},
		{"amending one's own", func(s *scene) { s.commitAs("ann"); s.proposal.Amends = true }, "", ""},
		{"amending another's", func(s *scene) { s.commitAs("bob"); s.proposal.Amends = true }, "by bob, who is still active; nothing was amended", ""},
		{"amending that of one who has left", func(s *scene) { s.commitAs("bob"); s.leave("bob"); s.proposal.Amends = true }, "", ""},
		{"amending what is pushed", func(s *scene) { s.commitAs("ann"); s.Remote(); s.proposal.Amends = true }, "has been pushed", ""},
		{"the same on a branch that may be rewritten", func(s *scene) {
			s.Sh("git switch -qc wip; git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin wip")
			s.proposal.Amends = true
		}, "", ""},
		{"a ledger that grows", func(s *scene) { s.Sh("echo 3 >>log; git add log") }, "", ""},
		{"a ledger that loses a line", func(s *scene) { s.Sh("echo 2 >log; git add log") }, "removes or alters its line 1", "log"},
		{"the same with a reason", func(s *scene) { s.Sh("echo 2 >log; git add log"); s.proposal.Ledgers = rules.MayRewrite }, "", ""},
		{"an entry inserted", func(s *scene) { s.Sh("seq 0 2 >log; git add log") }, "inserts before", "log"},
		{"the same by a squashed merge", func(s *scene) { s.Sh("seq 0 2 >log; git add log"); s.proposal.Ledgers = rules.MayInsert }, "", ""},
		{"a manifest broken in the blob only", func(s *scene) { s.Sh("echo '{' >m.json; git add m.json; echo '{}' >m.json") }, "not valid JSON", "m.json"},
		{"a manifest broken on disk only", func(s *scene) { s.Sh("echo '{}' >m.json; git add m.json; echo '{' >m.json") }, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := &scene{Dir: testkit.Repo(t), writer: "ann"}
			s.Write(".cotenant.toml", "[files]\nledgers = ['log']\nmanifests = ['m.json']\n[push]\nallow_force = ['wip']\n")
			s.Sh("seq 2 >log; git add log .cotenant.toml; git commit -qm log")
			c.arrange(s)
			err := s.judge()
			if c.refusal == "" {
				inprocess.Must(t, err)
				return
			}
			var got *refusal.Error
			if !errors.As(err, &got) || got.Code != 3 || !strings.Contains(got.Reason, c.refusal) || !strings.Contains(got.Reason, "; nothing was ") {
				t.Fatalf("want a refusal with %q and an outcome, got %v", c.refusal, err)
			}
			if strings.Join(got.Files, " ") != c.files || len(got.Hints) == 0 {
				t.Errorf("want the files %q and a way out, got %q and %q", c.files, got.Files, got.Hints)
			}
		})
	}
}
