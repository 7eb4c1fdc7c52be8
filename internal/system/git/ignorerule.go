package git

import "strings"

// IgnoreRule returns the line of an ignore file at the root that matches one path and no other.
func IgnoreRule(path string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?").Replace(path)
}
