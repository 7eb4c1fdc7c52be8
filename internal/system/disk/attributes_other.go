//go:build !linux && !darwin

package disk

func attributesOf(string) (attributes, error)            { return attributes{}, nil }
func setAttributes(string, attributes, attributes) error { return nil }
