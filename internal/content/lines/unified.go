package lines

import (
	"bytes"
	"fmt"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
)

// Unified shows the difference between two contents as diff -u does, cut to limit lines if limit is positive.
func Unified(oldLabel, newLabel string, oldContent, newContent []byte, limit int) string {
	if bytes.Equal(oldContent, newContent) {
		return ""
	}
	if IsBinary(oldContent) || IsBinary(newContent) {
		return fmt.Sprintf("--- %s\n+++ %s\nbinary content differs (%d and %d bytes)\n",
			oldLabel, newLabel, len(oldContent), len(newContent))
	}
	diff := udiff.Unified(oldLabel, newLabel, string(oldContent), string(newContent))
	if all := Split([]byte(diff)); limit > 0 && len(all) > limit {
		return strings.Join(all[:limit], "") + fmt.Sprintf("(%d more lines)\n", len(all)-limit)
	}
	return diff
}
