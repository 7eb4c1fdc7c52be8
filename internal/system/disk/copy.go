package disk

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// LeastCloned is the size below which asking for a clone costs more than copying.
const LeastCloned = 16 << 10

// CopyBytes copies the next size bytes of source, or as many as it still has, and stops if ctx ends.
func CopyBytes(ctx context.Context, source, target *os.File, size int64) error {
	const chunk = 32 << 20
	for left := size; left > 0; left -= chunk {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := io.CopyN(target, source, min(left, chunk)); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Written returns when the file was last written or replaced, on a system that knows, and else its mtime.
func (f Fingerprint) Written() time.Time {
	if f.Changed == 0 {
		return time.Unix(0, f.Modified)
	}
	return time.Unix(0, f.Changed)
}

// Tick is how far apart two writes to the file can be and still get the same time.
func (f Fingerprint) Tick() time.Duration {
	if f.Written().Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}
