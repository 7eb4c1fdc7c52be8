// Package failpoint names the steps at which tests inject a failure or a kill.
package failpoint

// Handler is nil except in tests and in builds with the failpoints tag.
var Handler func(step string) error

// Reach marks a step. It returns the injected error, if there is one.
func Reach(step string) error {
	if Handler == nil {
		return nil
	}
	return Handler(step)
}
