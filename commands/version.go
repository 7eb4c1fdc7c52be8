package commands

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// version prefers what the go command recorded, which is right under go install.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func (c *call) printVersion() error {
	return show(c, struct {
		Version string `json:"version"`
	}{version()}, nil, func() { c.say("cotenant %s", version()) })
}
