package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// A formatter owns nothing that a writer has worked on. So the forms that some text has had since HEAD make one
// passage, whose changes all belong to whoever changed what it says, and only failing that to the formatter.
type passage struct {
	merged    *passage
	formatter *Step
	shifted   bool
	writers   []*Step
}

func (p *passage) root() *passage {
	for p.merged != nil {
		p = p.merged
	}
	return p
}

// A restyling is one group of lines that a formatter made of another.
type restyling struct{ old, next []*line }

// restylings lists those that HEAD lacks, and that have not been taken back.
func (w *Weave) restylings() []restyling {
	var all []restyling
	index := map[**line]int{}
	for _, l := range w.lines {
		if !l.cosmetic {
			continue
		}
		if _, known := index[&l.replaced[0]]; !known {
			index[&l.replaced[0]], all = len(all), append(all, restyling{old: l.replaced})
		}
		all[index[&l.replaced[0]]].next = append(all[index[&l.replaced[0]]].next, l)
	}
	return slices.DeleteFunc(all, func(r restyling) bool {
		formatter := r.next[0].toggles[0].step
		return slices.ContainsFunc(r.old, func(l *line) bool {
			return l.alive() || !slices.Contains(l.replacedBy, r.next[0])
		}) ||
			formatter.index <= w.window.base || reachesHead(r.next, map[*line]bool{})
	})
}

func reachesHead(group []*line, seen map[*line]bool) bool {
	if len(group) == 0 || seen[group[0]] {
		return false
	}
	seen[group[0]] = true
	return slices.ContainsFunc(group, func(l *line) bool { return l.inHead || reachesHead(l.replacedBy, seen) })
}

// creditPassages gives each passage's changes the same authors, so that nobody takes half of one.
func (w *Weave) creditPassages(changes []Change, finder authorFinder) {
	restylings := w.restylings()
	if len(restylings) == 0 {
		return
	}
	places, changeOf := make(map[*line]int, len(w.lines)), map[*line]*Change{}
	for place, l := range w.lines {
		places[l] = place
	}
	for i := range changes {
		changeOf[changes[i].line] = &changes[i]
	}
	passages, made, remade := map[*line]*passage{}, map[*line]bool{}, map[*line]bool{}
	for _, r := range restylings {
		own := &passage{formatter: r.next[0].toggles[0].step, shifted: r.next[0].shifted}
		for _, group := range [][]*line{r.old, r.next} {
			// What was added or deleted between a wrapped line's parts makes no sense without them.
			first, last := places[group[0]], places[group[len(group)-1]]
			between := lists.Filter(w.lines[min(first, last):max(first, last)], func(l *line) bool {
				return changeOf[l] != nil
			})
			for _, l := range slices.Concat(group, between) {
				if other := passages[l]; other != nil && other.root() != own {
					own.absorb(other.root())
				}
				passages[l] = own
			}
		}
		for _, l := range r.old {
			remade[l] = true
		}
		for _, l := range r.next {
			made[l] = true
		}
	}
	for _, l := range w.lines {
		if passages[l] == nil {
			continue
		}
		p := passages[l].root()
		if !l.inHead && !made[l] {
			p.writers = union(p.writers, finder.ofContent(l))
		}
		if l.dead() && !remade[l] {
			p.writers = union(p.writers, finder.ofDeleted(l))
			if p.shifted { // the later change stands on the new indentation
				p.writers = union(p.writers, []*Step{p.formatter})
			}
		}
	}
	for l, p := range passages {
		if change := changeOf[l]; change != nil {
			change.Authors, change.cosmetic = p.root().writers, len(p.root().writers) == 0
			if change.cosmetic {
				change.Authors = []*Step{p.root().formatter}
			}
		}
	}
}

func (p *passage) absorb(other *passage) {
	other.merged, p.shifted = p, p.shifted || other.shifted
	if other.formatter.index < p.formatter.index {
		p.formatter = other.formatter
	}
}
