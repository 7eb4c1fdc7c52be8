package guard

import (
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// A placement says where in a command some named paths are written.
type placement struct {
	paths   []string
	waits   int  // how many programs of unknown length run before that
	streams bool // they may be written at any time
	byTool  bool // a tool that no adapter knows may write them first or last
}

// place notes where the paths that an effect has named lie among the command's programs of unknown length.
// Unless the effect writes them itself, their content can no longer be foreseen.
func (s *Session) place(effect effects.Effect) {
	write, isWrite := effect.(effects.Write)
	_, isEdit := effect.(effects.Edit)
	_, byTool := effect.(effects.Mention)
	for _, t := range s.trees {
		if paths := slices.Concat(t.Named[t.placedNamed:], t.Listed[t.placedListed:]); len(paths) > 0 {
			t.placements = append(t.placements, placement{paths, s.waits, write.Streams, byTool})
			if !isWrite && !isEdit {
				t.loseSight(paths)
			}
		}
		t.placedNamed, t.placedListed = len(t.Named), len(t.Listed)
	}
	opaque, isOpaque := effect.(effects.Opaque)
	if _, pauses := effect.(effects.Pause); pauses || isOpaque && !opaque.Brief {
		s.waits++
	}
}

// timing returns when a command with so many programs of unknown length writes its named paths, or nil.
func (t *tree) timing(waits int) *journal.Timing {
	if waits == 0 || len(t.placements) == 0 {
		return nil
	}
	streamed := map[string]bool{}
	for _, p := range t.placements {
		for _, path := range p.paths {
			streamed[path] = streamed[path] || p.streams
		}
	}
	timing := &journal.Timing{}
	for _, p := range t.placements {
		paths := slices.DeleteFunc(p.paths, func(path string) bool { return streamed[path] })
		switch {
		case p.byTool:
			timing.Early, timing.Late = append(timing.Early, paths...), append(timing.Late, paths...)
		case p.waits == 0:
			timing.Early = append(timing.Early, paths...)
		case p.waits == waits:
			timing.Late = append(timing.Late, paths...)
		default:
			timing.Middle = append(timing.Middle, paths...)
		}
	}
	return timing
}
