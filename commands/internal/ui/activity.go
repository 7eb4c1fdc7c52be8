package ui

import (
	"context"
	"net/url"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/provenance"
)

// An activity is what has happened lately, and what can be had back.
type activity struct {
	Events []provenance.Event `json:"events"`
	Copies []offer            `json:"copies"`
}

// An offer is a copy with the commands that restore it.
type offer struct {
	backup.Backup
	Actions []provenance.Action `json:"actions"`
}

func (s *Server) activity(ctx context.Context, _ url.Values) (activity, error) {
	const mostEvents, mostCopies = 200, 40
	timeline, err := provenance.Log(ctx, s.caller, provenance.LogOptions{Limit: mostEvents})
	if err != nil {
		return activity{}, err
	}
	copies, err := backup.Restorable(ctx, s.caller, mostCopies)
	answer := activity{Events: timeline.Events, Copies: []offer{}}
	for i, event := range answer.Events {
		answer.Events[i].Path = visible(event.Path)
	}
	for _, one := range copies {
		restore := func(label string, flags ...string) provenance.Action {
			words := append([]string{"backup", "restore", provenance.Operand(one.Path), one.ID}, flags...)
			return provenance.Action{Label: label, Command: provenance.Command(s.caller.Dir, words...)}
		}
		actions := []provenance.Action{restore("Add its changes", "--merge"), restore("Replace the file")}
		one.Path = visible(one.Path)
		answer.Copies = append(answer.Copies, offer{one, actions})
	}
	return answer, err
}
