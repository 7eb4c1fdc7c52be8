package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/record"
)

func (j *Journal) timelines() (current, previous record.Log[Event]) {
	return j.events(filepath.Join(j.dir, "timeline.jsonl")), j.events(filepath.Join(j.dir, "timeline.1.jsonl"))
}

// Announce adds events to the timeline, without their contents.
func (j *Journal) Announce(events ...Event) error {
	brief := make([]Event, len(events))
	for i, e := range events {
		brief[i] = Event{Time: e.Time, Kind: e.Kind, Path: e.Path, Writer: e.Writer, Among: e.Among, Likely: e.Likely, Note: e.Note}
	}
	current, previous := j.timelines()
	size, err := current.Append(brief...)
	if err != nil || size <= timelineLimit {
		return err
	}
	return current.Rotate(previous.Path, timelineLimit)
}

// Timeline returns up to limit of the newest events that wanted accepts, oldest first.
func (j *Journal) Timeline(since time.Time, limit int, wanted func(Event) bool) []Event {
	current, previous := j.timelines()
	unwanted := func(e Event) bool { return e.Time.Before(since) || !wanted(e) }
	events := slices.DeleteFunc(current.Read(int64(limit)*256), unwanted)
	if len(events) < limit { // the end of the log was not enough
		events = slices.DeleteFunc(slices.Concat(previous.Read(2*timelineLimit), current.Read(2*timelineLimit)), unwanted)
	}
	return events[max(0, len(events)-limit):]
}

// NewSince returns the last few events of the timeline that came after a time. It costs one stat if there are none.
func (j *Journal) NewSince(since time.Time) []Event {
	const few, clockTick = 64, 20 * time.Millisecond // the kernel dates files by a coarse clock
	current, _ := j.timelines()
	if info, err := os.Stat(current.Path); err != nil || info.ModTime().Add(clockTick).Before(since) {
		return nil
	}
	return slices.DeleteFunc(current.Last(few), func(e Event) bool { return !e.Time.After(since) })
}
