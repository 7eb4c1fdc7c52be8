//go:build !linux

package proc

func possibleChildren(int) []int { return allPIDs() }
