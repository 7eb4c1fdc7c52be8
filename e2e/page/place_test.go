//go:build unix

package page

import (
	"syscall"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestThePageKeepsTheReadersPlaceAndSaysWhenItIsNotLive(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "c m z", "seq 150 >c; seq 300 | sed 's/.*/line &\\n}/' >m; echo last >z")
	b, s := show(t, d)
	b.visit("#changes")
	b.open("z")
	b.click(cardOf("z")+" .heading", "z")
	b.open("m")
	b.eval(`(text => {
		document.querySelector(".file[data-key=m] .heading").focus();
		text.scrollIntoView({ block: "center" });
		getSelection().setBaseAndExtent(text.firstChild, 2, text.parentNode.nextSibling.lastChild.firstChild, 1);
	})([...document.querySelectorAll(".text")].find(node => node.textContent === "line 280"))`)
	const place = `[Math.round(getSelection().getRangeAt(0).getBoundingClientRect().top), getSelection().anchorNode.data, getSelection().anchorOffset,
		getSelection().focusNode.data, document.activeElement.parentNode.dataset.key, document.querySelector(".file[data-key=z]").className]`
	b.await(place, ",line 280,2,},m,file card")
	before := b.eval(place)

	d.Edit("bob", "a c m", "echo more >>a; seq 400 >c; sed -i '1i }\\nfirst\\n}' m")
	d.Sh("for i in $(seq 40); do echo text >d$i; done")
	b.await(textOf(".heading, .added"), "d40", "+ first")
	b.settle()
	b.is(place, before)
	b.reload()
	b.is(place, before)
	d.Sh("rm d*; cotenant commit -qm c --take c")
	b.await(textOf("#file-count"), "3 files")
	b.settle()
	b.is(place, before)

	const banner = `(box => box.top >= 0 && box.bottom < innerHeight && connection.innerText + "|" + document.title)(connection.getBoundingClientRect())`
	d.Write(".cotenant.toml", "[half")
	b.await(banner, "Not live: .cotenant.toml, line 1")
	d.Sh("rm .cotenant.toml")
	b.await(banner, "Live")
	_ = s.cmd.Process.Signal(syscall.SIGSTOP)
	b.await(banner, "does not answer.|Not live")
	_ = s.cmd.Process.Signal(syscall.SIGCONT)
	b.await(banner, "Live")
	s.stop()
	b.await(banner, "has stopped.|Not live")
	b.is(place, before)
}
