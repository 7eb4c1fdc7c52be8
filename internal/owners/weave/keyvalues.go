package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Beside an overlap, JSON and TOML are parted by lines. Those mislead once somebody has moved or reformatted them,
// while the stored contents still tell what value a key had.

// withKnownValues mends a discard by lines at each key whose right value is certain.
func (w *Weave) withKnownValues(made Rendering, picks selection) (Rendering, error) {
	k, result := w.keys(), w.parse(made.File)
	if k == nil || result == nil {
		return made, nil
	}
	var copies []document.Transplant
	for _, spot := range k.spots {
		standing := k.standing(w, spot)
		right := k.before(spot, lists.Filter(standing, picks))
		if isCommitted := len(standing) == 0 && spot.In(k.disk()) == spot.In(k.head); isCommitted &&
			spot.In(result) == spot.In(k.versions[0]) {
			right = k.disk()
		}
		if right != nil && !spot.IsShell() && spot.In(result) != spot.In(right) {
			copies = append(copies, document.Transplant{Spot: spot, From: right})
		}
	}
	if len(copies) == 0 {
		return made, nil
	}
	return w.renderKeys(result, copies, made.Mode)
}

// before returns the version before some steps, if they alone made the last changes to a spot, or else nil.
func (k *keyHistory) before(spot document.Spot, steps []*Step) *document.Document {
	isAmong := func(step *Step) bool { return slices.Contains(steps, step) }
	for at, left := len(k.versions)-1, len(steps); at > 0 && left > 0; at-- {
		if spot.In(k.versions[at]) == spot.In(k.versions[at-1]) {
			continue
		} else if !all(k.steps[at], isAmong) {
			return nil
		}
		if left -= len(k.steps[at]); left == 0 {
			return k.versions[at-1]
		}
	}
	return nil
}
