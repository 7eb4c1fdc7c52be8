package candidate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/staging/internal/candidate"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// Ann's commit reads a content that no event has, and lands after others have written on.
// A save and a write each add a line, and the call, which is dan's, writes nothing.
func TestACommitThatLandsLateLeavesLaterLinesToTheirWriter(t *testing.T) {
	for _, steps := range []string{
		"call save build save write land end",
		"call save build save write save land end",
		"call save build save write land save end",
		"save build save call write land end",
		"save build save call write land save end",
		"save build save write land",
		"save build save write save land",
		"save build save write land save",
	} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			d, ctx := shared(t), t.Context()
			var built *candidate.Candidate
			var call journal.Call
			for i, step := range strings.Fields(steps) {
				var err error
				switch step {
				case "call":
					call = journal.Call{ID: "1", Kind: journal.Shell, Anywhere: true}
					call, err = recorder.BeginCovered(ctx, inprocess.Open(d, "dan"), call, recorder.Cover{})
				case "end":
					_, err = recorder.Finish(ctx, inprocess.Open(d, "dan"), call, true)
				case "save":
					d.Write("a", d.Read("a")+strings.Repeat("s", i+1)+"\n")
				case "write":
					inprocess.Edit(d, "cat", "a", strings.Replace(d.Read("a"), "a2\n", "a2\ncat\n", 1))
				case "build":
					_, built = buildMine(d)
				case "land":
					queue, joinErr := landing.Join(ctx, inprocess.Open(d, "ann"))
					inprocess.Must(t, joinErr)
					_, err = candidate.Land(ctx, queue, built, "main", "mine\n")
					queue.Leave()
				}
				inprocess.Must(t, err)
			}
			w := inprocess.Open(d, "cat")
			settings, err := w.Repo.Settings(ctx)
			inprocess.Must(t, err)
			request := candidate.Request{Request: share.Request{Mine: true, Settings: settings}}
			cats, err := candidate.Build(ctx, w, request, t.TempDir()+"/index")
			inprocess.Must(t, err)
			tree, err := cats.Index.WriteTree(ctx)
			inprocess.Must(t, err)
			d.Prints("git show "+tree+":a | xargs", "ann a2 cat a3")
			if slices.ContainsFunc(w.Journal.History("a"), func(e journal.Event) bool {
				before, _ := w.Store.Get(e.Before)
				after, _ := w.Store.Get(e.After)
				return e.Writer == "dan" && len(after.Content) < len(before.Content)
			}) {
				t.Error("the journal says that dan removed lines")
			}
		})
	}
}
