package page

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestEachViewLeadsOnToWhatThereIsToDecide(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.With("GIT_AUTHOR_DATE=2001-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2001-01-01T00:00:00Z").Sh("git commit -q --amend --reset-author -m ancient")
	d.Edit("ann", "idea", "echo half >idea")
	d.As("ann").Sh("cotenant park later")
	d.Edit("bob", "draft", "echo first >draft")
	d.Edit("cy", "", "seq 100 >>a")
	d.Edit("dee", "b", "seq 100 >b")
	d.Edit("eve", "b", "sed -i s/^50$/fifty/ b")
	d.Sh("rm draft; seq 100 >c")
	b, _ := show(t, d)
	const focusedFile = `document.activeElement.closest(".file")?.dataset.key`

	t.Log("a writer's view tells of its parked and its vanished work")
	b.visit("#writer=ann")
	b.is(textOf("main .abandoned :is(h3, .label)"), "later|See it|Take it up")
	b.visit("#writer=bob")
	b.is(textOf(".lead .alarm"), "1 file vanished")
	b.click(".lead a", "vanished")
	b.await(textOf(".vanished"), "draft")

	t.Log("the keys go on from where the reader is")
	b.click(".overlap a", "See the file")
	b.is(focusedFile, "b")
	b.open("c")
	b.eval("scrollBy(0, 500)")
	b.press("k")
	b.is(focusedFile, "c")

	t.Log("a change that may be a save names the writer who may have made it")
	b.is(textOf("aside a[data-key=cy] .detail"), "maybe 1 file")
	b.press("/")
	b.call("Input.insertText", `{"text":"cy"}`)
	b.await(textOf("#file-count"), "1 of 3 files")
	b.is(textOf(".about .likely"), "person or cy")
	b.press("Enter")
	b.is(focusedFile, "a")

	t.Log("the project's old commits do not crowd the day out")
	b.visit("#activity")
	b.is(`["ancient", "draft"].map(word => document.querySelector(".track [aria-label*=" + word + "]") !== null)`, "false,true")
}
