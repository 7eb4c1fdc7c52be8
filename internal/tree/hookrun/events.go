// Package hookrun finds a repository's own hooks, chooses where each runs, and starts it.
//
// A hook that judges a commit or a push runs in a private tree when other work is on disk. A hook that follows an
// operation runs in the shared tree, as git would run it. Where a hook in the shared tree might take somebody's
// changes off the disk, a mask hides those files from it.
package hookrun

// An Event is a moment at which git runs hooks.
type Event string

// The events that cotenant runs hooks for.
const (
	PreCommit        Event = "pre-commit"
	PrepareCommitMsg Event = "prepare-commit-msg"
	CommitMsg        Event = "commit-msg"
	PreMergeCommit   Event = "pre-merge-commit"
	PrePush          Event = "pre-push"
	PreRebase        Event = "pre-rebase"
	PostCommit       Event = "post-commit"
	PostMerge        Event = "post-merge"
	PostRewrite      Event = "post-rewrite"
	PostCheckout     Event = "post-checkout"
)

// A place says where an event's hooks run, and what they may do there.
type place int

const (
	// masked hooks run in the shared tree, behind the mask, in the middle of an operation. The operation may hold
	// locks, so cotenant's checks stand aside for these hooks, and its queueing commands refuse them.
	masked place = iota
	// apart hooks run in a private tree if other work is on disk, and are otherwise masked.
	apart
	// afterwards hooks run in the shared tree once every lock is released, and are checked like any other script.
	afterwards
)

// A rule is one row of the table of events.
type rule struct {
	place place
	// onCommit is set if the hooks work on a commit that is being made: git names its index in GIT_INDEX_FILE.
	onCommit bool
}

// rule is the one table from event to place. Under cotenant commit the message hooks go where pre-commit goes.
func (e Event) rule() rule {
	switch e {
	case PreCommit:
		return rule{place: apart, onCommit: true}
	case PrePush:
		return rule{place: apart}
	case PrepareCommitMsg, CommitMsg, PreMergeCommit:
		return rule{place: masked, onCommit: true}
	case PostCommit, PostMerge, PostRewrite, PostCheckout:
		return rule{place: afterwards}
	}
	return rule{place: masked}
}

// CommitEvents lists the events that come before a commit, in git's order.
func CommitEvents() []Event { return []Event{PreCommit, PrepareCommitMsg, CommitMsg} }
