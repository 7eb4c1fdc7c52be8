package commands

import (
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/staging"
)

func (c *call) diff() error {
	share, err := staging.Diff(c.ctx, c.caller, staging.DiffOptions{
		Paths: c.args, Writer: c.String("writer"), Likely: c.Bool("likely"), Stat: c.Bool("stat"), All: c.Bool("all"),
	})
	return show(c, share, err, func() {
		if c.width() == 0 { // the output may be going to git apply, which needs every byte
			c.printf("%s", share.Diff)
			return
		}
		styles := map[byte]string{'+': green, '-': red, '@': dim, 'd': bold}
		for line := range strings.Lines(text.Block(share.Diff)) {
			c.printf("%s\n", c.palette().paint(styles[line[0]], strings.TrimSuffix(line, "\n")))
		}
	})
}

func (c *call) try() error {
	cmd, err := c.program()
	if err != nil {
		return err
	}
	if c.IsSet("rev") && c.String("rev") == "" {
		return failure.New(failure.Usage, "--rev is empty")
	}
	tried, err := staging.Try(c.ctx, c.caller, staging.TryOptions{
		Paths: c.args, Mine: c.Bool("mine"), Likely: c.Bool("likely"), Writer: c.String("writer"),
		Rev: c.String("rev"), Keep: c.Bool("keep"), Command: cmd,
	})
	return show(c, tried, err, func() {})
}
