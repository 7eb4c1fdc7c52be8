// Package lists holds the helpers for slices that the standard library lacks.
package lists

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Filter returns a new slice of the items that keep accepts.
func Filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// Distinct returns a new slice of the items, sorted and without repeats.
func Distinct[T cmp.Ordered](all []T) []T { return slices.Compact(slices.Sorted(slices.Values(all))) }

// InParallel calls do for each index below count, on a few processors, and starts them in order.
func InParallel(count int, do func(i int)) {
	const mostWorkers = 8 // each may hold a large file
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(count, runtime.NumCPU(), mostWorkers) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
