package journal

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Making a log for each of 20,000 files would outlast a hook's timeout. So a call that changes very many files puts
// the events in shared buckets. Those events count as the end of each path's history, and whoever next locks a history
// copies its events into the log.

// Many is the number of files from which their records go into buckets.
const Many = 200

// last returns the last events of the path with a given record.Name.
func (j *Journal) last(name string, count int) []Event {
	bulk := j.bulkEvents.Get(name) // read the bucket first, or Unpack could move events between the two reads
	events := j.logOf(name).Last(count)
	events = append(events, Following(bulk, LastPosition(events))...)
	return events[max(0, len(events)-count):]
}

// takeInBulk copies a path's events from their bucket into its log, whose lock the caller has.
func (j *Journal) takeInBulk(name string, log record.Held[Event]) error {
	bulk, err := j.bulkEvents.Await(name)
	if len(bulk) > 0 {
		if bulk = Following(bulk, LastPosition(j.logOf(name).Last(1))); len(bulk) > 0 {
			_, err = log.Append(bulk...)
		}
	}
	return err
}

// AddMany adds one event each to the histories that have no event after a position, and returns the added events.
// overtaken lists the other paths, for which the caller must find each event's place.
func (j *Journal) AddMany(events []Event, after Position) (added []Event, overtaken []string, err error) {
	keyed, admitted, position := make([]record.Keyed[Event], len(events)), make([]bool, len(events)), j.NextPosition()
	for i := range events {
		events[i].Seq = position
		keyed[i] = record.Keyed[Event]{Key: record.Name(events[i].Path), Record: events[i]}
	}
	// Whoever locks a history after this check waits for the bucket, and so finds the event.
	_, err = j.bulkEvents.Add(keyed, func(i int, earlier []Event) bool {
		log := j.logOf(keyed[i].Key)
		logIsOlder := func() bool {
			if !disk.Exists(log.Path) {
				return true
			}
			return !log.Busy() && LastPosition(log.Last(1)) <= after
		}
		admitted[i] = LastPosition(earlier) <= after && logIsOlder()
		return admitted[i]
	})
	added = events[:0]
	for i, event := range events {
		if admitted[i] {
			added = append(added, event)
		} else {
			overtaken = append(overtaken, event.Path)
		}
	}
	return added, overtaken, err
}

// Unpack moves the events and copies in buckets to the logs of their own paths.
func (j *Journal) Unpack() error {
	for _, name := range j.bulkEvents.Keys() {
		log, err := j.logOf(name).Hold()
		if err != nil {
			return err
		}
		err = j.takeInBulk(name, log)
		if log.Release(); err != nil {
			return err
		}
	}
	err := j.bulkEvents.Rewrite(func(all []record.Keyed[Event]) []record.Keyed[Event] {
		return slices.DeleteFunc(all, func(one record.Keyed[Event]) bool {
			return one.Record.Seq <= LastPosition(j.logOf(one.Key).Last(1))
		})
	})
	if err != nil {
		return err
	}
	return j.unpackCopies()
}

// namesIn lists the names of the logs in a directory, and some more, once each.
func namesIn(dir string, more []string) []string {
	for _, file := range record.Files(dir, ".jsonl") {
		more = append(more, strings.TrimSuffix(filepath.Base(file), ".jsonl"))
	}
	return lists.Distinct(more)
}
