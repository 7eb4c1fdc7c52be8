package recorder

// The two halves of Settle, between which another call may end.
var (
	Explain = explain
	Insert  = insert
)
