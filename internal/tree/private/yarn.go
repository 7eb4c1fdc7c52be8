package private

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Yarn's Plug'n'Play finds out which package is asking by comparing real paths with those in its map, which are
// relative. A path that reaches the global cache through a link would match none, so each is written out anew.

func isYarnMap(file string) bool {
	return strings.HasSuffix(file, ".pnp.cjs") || strings.HasSuffix(file, ".pnp.data.json")
}

// yarnLocation matches a quoted path that climbs, either with dots or by the number in a virtual path.
var yarnLocation = text.Pattern(`(["'])(?:((?:\./[^"'\n]*?)/__virtual__/[^/"'\n]+/)(\d+)/|(\.\./))([^"'\n]+)`)

func (r *rewriter) rewriteYarnMap(file string, content []byte) []byte {
	dir := filepath.FromSlash(path.Dir(file))
	// moved returns the way to a place from the private counterpart of base, if that place is outside the checkout.
	moved := func(base, way string) (string, bool) {
		place := filepath.Join(r.roots[0], dir, base, way)
		if _, inside := disk.Within(r.roots[0], place); inside {
			return "", false
		}
		relative, err := filepath.Rel(filepath.Join(r.private, dir, base), place)
		if strings.HasSuffix(way, "/") {
			relative += "/"
		}
		return filepath.ToSlash(relative), err == nil
	}
	return yarnLocation().ReplaceAllFunc(content, func(match []byte) []byte {
		parts := yarnLocation().FindStringSubmatch(string(match))
		quote, virtual, rest := parts[1], parts[2], parts[5]
		if virtual == "" {
			if way, outside := moved(".", "../"+rest); outside {
				return []byte(quote + way)
			}
			return match
		}
		base, _, _ := strings.Cut(virtual, "/__virtual__/")
		depth, _ := strconv.Atoi(parts[3])
		way, outside := moved(base, strings.Repeat("../", min(depth, 1000))+rest)
		if !outside {
			return match
		}
		for depth = 0; strings.HasPrefix(way, "../"); depth++ {
			way = way[len("../"):]
		}
		return fmt.Appendf(nil, "%s%s%d/%s", quote, virtual, depth, way)
	})
}
