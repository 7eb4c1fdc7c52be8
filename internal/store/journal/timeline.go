package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
)

func (j *Journal) timelines() (current, previous record.Log[Event]) {
	return j.events(filepath.Join(j.dir, "timeline.jsonl")), j.events(filepath.Join(j.dir, "timeline.1.jsonl"))
}

// Announce adds events to the timeline, without their contents.
func (j *Journal) Announce(events ...Event) error {
	brief := make([]Event, len(events))
	for i, e := range events {
		brief[i] = Event{
			Time: e.Time, Kind: e.Kind, Path: e.Path, Writer: e.Writer, Among: e.Among, Likely: e.Likely, Note: e.Note,
			Turn: e.Turn, Unsure: e.Unsure, MayBeSave: e.MayBeSave,
		}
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
		events = slices.Concat(previous.Read(2*timelineLimit), current.Read(2*timelineLimit))
		events = slices.DeleteFunc(events, unwanted)
	}
	// The log's order is the true one.
	// An event that is dated well after a later one saw the clock before it stepped back.
	latest := time.Now()
	for i, event := range slices.Backward(events) {
		if event.Time.Sub(latest) > time.Second {
			events[i].Time = latest
		}
		latest = events[i].Time
	}
	return withoutOldPrompts(events[max(0, len(events)-limit):])
}

// NewSince returns the timeline's events after the event at the time since, but only the last most of them.
// If there are none, the cost is one stat.
func (j *Journal) NewSince(since time.Time, most int) []Event {
	const few, clockTick = 64, 20 * time.Millisecond // the kernel dates files by a coarse clock
	current, _ := j.timelines()
	steppedBack := since.After(time.Now())
	info, err := os.Stat(current.Path)
	unchanged := err == nil && !steppedBack && info.ModTime().Add(clockTick).Before(since)
	if err != nil || unchanged {
		return nil
	}
	var events []Event
	for _, count := range slices.Compact([]int{min(few, most), most}) {
		events = withoutOldPrompts(current.Last(count))
		for i, event := range slices.Backward(events) {
			if event.Time.Equal(since) {
				return events[i+1:]
			}
		}
	}
	return slices.DeleteFunc(events, func(e Event) bool { return !steppedBack && !e.Time.After(since) })
}

// EditTimeline passes each event of the timeline to edit, and stores the result.
func (j *Journal) EditTimeline(edit func(*Event)) error {
	editAll := func(events []Event) []Event {
		for i := range events {
			edit(&events[i])
		}
		return events
	}
	current, previous := j.timelines()
	return errors.Join(current.Rewrite(editAll), previous.Rewrite(editAll))
}
