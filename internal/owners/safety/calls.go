package safety

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// A Call is what a net is cast for.
type Call struct {
	Key    string `json:"-"` // the same for Cast and Check; with "", Cast opens no call
	Writer string `json:"writer,omitempty"`
	Reason string `json:"reason,omitempty"` // for the list of backups, as in "before make"
	// Overwrites lists the files that it is seen to replace whole.
	Overwrites []string `json:"overwrites,omitempty"`
	// Process is set where no Check will follow. The call ends with that process.
	Process string `json:"process,omitempty"`
	Space   string `json:"space,omitempty"` // in which Process was named
}

// Losses is what left the disk while a call was open.
type Losses struct {
	Files []Loss `json:"files,omitempty"` // the first few
	Count int    `json:"count,omitempty"` // of all files
	Tips  []Tip  `json:"tips,omitempty"`
}

// An openCall is the record of a call that has been covered and has not ended. While there is one, a file that changes
// may be its doing. The record collects the losses, since a neighbour's hook may be the one to find them.
type openCall struct {
	Call
	Began  time.Time `json:"began,omitzero"`
	Losses Losses    `json:"losses,omitzero"`

	file string
	over bool // no Check will come, and it had ended before the files were looked at
}

// life is how long a call counts as open when its end is never told. A git process in a sandbox cannot be seen to end.
func (c Call) life() time.Duration {
	if c.Process != "" {
		return 10 * time.Minute
	}
	return 24 * time.Hour
}

func (n *Net) callsDir() string { return filepath.Join(n.mirror.Dir, "calls") }

func (n *Net) callFile(key string) string { return filepath.Join(n.callsDir(), record.Name(key)) }

// Covers reports whether the net has been cast for a call that has not ended.
func (n *Net) Covers(key string) bool { return disk.Exists(n.callFile(key)) }

func (n *Net) openCalls() []*openCall {
	var calls []*openCall
	for _, file := range record.Files(n.callsDir(), "") {
		call, _, _ := record.Load[openCall](file) // an empty or damaged one still counts as open
		info, err := os.Stat(file)
		expired := err == nil && time.Since(info.ModTime()) > call.life()
		call.file, call.over = file, expired || proc.Ended(call.Process, call.Space)
		calls = append(calls, &call)
	}
	return calls
}

// begin opens a call. On a full disk an empty record has to do.
func (s *session) begin(call Call) error {
	if record.Save(s.callFile(call.Key), openCall{Call: call, Began: time.Now()}) == nil {
		return nil
	}
	return disk.EnsureState(s.callFile(call.Key))
}

// tellCalls adds losses to the records of the open calls.
func (s *session) tellCalls(files []Loss, tips []Tip) {
	const mostNamed = 200
	if len(files)+len(tips) == 0 {
		return
	}
	for _, call := range s.calls {
		room := max(0, mostNamed-len(call.Losses.Files))
		call.Losses.Files = append(call.Losses.Files, files[:min(len(files), room)]...)
		call.Losses.Count += len(files)
		call.Losses.Tips = append(call.Losses.Tips, tips...)
		s.w.Console.WarnIfUnjournalled(record.Save(call.file, *call))
	}
}

// forgetEnded removes the records of the calls that are over. Every file must have been looked at since they ended.
func (s *session) forgetEnded() {
	for _, call := range s.calls {
		if call.over {
			s.w.Console.WarnIfUnjournalled(disk.Remove(call.file))
		}
	}
}

// isOverwritten reports whether an open call was seen to replace a file whole.
func (s *session) isOverwritten(path string) bool {
	return slices.ContainsFunc(s.calls, func(call *openCall) bool { return slices.Contains(call.Overwrites, path) })
}

// suspect returns the one call that can have caused a loss, or else words that fit any.
func (s *session) suspect() Call {
	if len(s.calls) == 1 && s.calls[0].Reason != "" {
		return s.calls[0].Call
	}
	return Call{Reason: "before it left the disk"}
}
