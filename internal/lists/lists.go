// Package lists holds the helpers for slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
)

// Filter returns a new slice of the items that keep accepts.
func Filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// Distinct returns a new slice of the items, sorted and without repeats.
func Distinct[T cmp.Ordered](all []T) []T { return slices.Compact(slices.Sorted(slices.Values(all))) }
