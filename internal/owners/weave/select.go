package weave

// A Split sorts a file's changes by whether they are one writer's.
type Split struct {
	Mine       []Change
	Likely     []Change // the writer's, but not for certain
	Others     []Change
	Collisions []Change // the writer's and somebody else's at once
}

// Split sorts the changes. Likely ones count as the writer's if the file was named.
func (w *Weave) Split(writer string, named bool) Split {
	sort := func(changes []Change) Split { return sortChanges(changes, writer, named) }
	return w.splitByKey(sort(w.Changes()), sort)
}

func sortChanges(changes []Change, writer string, named bool) Split {
	var split Split
	for _, change := range changes {
		own, certain := 0, true
		for _, author := range change.Authors {
			if author.By(writer) {
				own, certain = own+1, certain && !author.Likely
			}
		}
		switch {
		case own == 0:
			split.Others = append(split.Others, change)
		case own < len(change.Authors):
			split.Collisions = append(split.Collisions, change)
		case certain || named:
			split.Mine = append(split.Mine, change)
		default:
			split.Likely = append(split.Likely, change)
		}
	}
	return split
}

// EveryLine returns the lines that the file has, with those that it has lost in their places.
func (w *Weave) EveryLine() []byte {
	var all []byte
	for _, l := range w.lines {
		all = append(all, l.text...)
	}
	return all
}

// Renamer returns the uncommitted rename that gave the file its name, or nil.
func (w *Weave) Renamer() *Step { return w.renamer }
