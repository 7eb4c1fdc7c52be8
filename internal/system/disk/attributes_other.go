//go:build !linux && !darwin && !windows

package disk

import "io/fs"

func attributesOf(string) (attributes, error)            { return attributes{}, nil }
func setAttributes(string, attributes, attributes) error { return nil }
func readACL(string) (string, error)                     { return "", nil }
func writeACL(string, string) error                      { return nil }
func withheldFromGroup(string) fs.FileMode               { return 0 }
