package commands

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
)

func (c *call) lock() error {
	every, err := c.duration("every", 0)
	if err != nil {
		return err
	}
	c.caller.Timeout = cmp.Or(c.caller.Timeout, -1)
	gate, err := files.OpenGate(c.ctx, c.caller, c.args[0], c.String("file"), every)
	if err != nil {
		return err
	}
	var result struct {
		files.GateStatus
		Ran bool `json:"ran"`
	}
	cmd, _ := c.program() // the command is optional
	if cmd != nil {
		if result.Ran, err = gate.Run(c.ctx, cmd); err != nil {
			return err
		}
	}
	result.GateStatus, err = gate.Status()
	return show(c, result, err, func() {
		holder, lastRun := "free", "it has never run"
		if result.Held {
			holder = "held by " + proc.Describe(result.PID)
		}
		if result.LastRun != nil {
			lastRun = fmt.Sprintf("last run %s (%s)", text.Ago(*result.LastRun), result.LastRun.Format(time.RFC3339))
		}
		if cmd == nil {
			c.say("%s: %s; %s", text.Name(gate.Name), holder, lastRun)
		} else if !result.Ran {
			fmt.Fprintf(c.stderr, "cotenant: %s is not due: %s\n", text.Name(gate.Name), lastRun)
		}
	})
}
