package recorder

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// markReceived notes the blobs from which git may have brought lines into the files that a call changed.
// In "git pull && sed -i ..." the pulled lines and the edited ones are one change.
func markReceived(ctx context.Context, w *workspace.Workspace, call journal.Call, findings []attribution.Finding) {
	if call.Head == "" || len(findings) == 0 {
		return
	}
	sources := slices.Clone(call.TakesFrom)
	if head, _ := w.Repo.Head(ctx); head != call.Head && head != "" {
		sources = append(sources, w.Repo.LastArrival(ctx, call.Head, head))
	}
	if call.RunsVCS {
		sources = append(sources, mergedHeads[w.Repo.Operation(ctx)])
	}
	paths := make([]string, len(findings))
	for i, finding := range findings {
		paths[i] = finding.Path
	}
	for _, source := range sources {
		blobs, _ := w.Repo.BlobsAt(ctx, source, paths) // the word in the command may have been no commit
		for i, finding := range findings {
			if blob := blobs[finding.Path]; blob.IsFile() && blob.ID != finding.Before.ID {
				findings[i].Received = append(findings[i].Received, blob.ID)
			}
		}
	}
}

// mergedHeads names, for an operation that has stopped at a conflict, the commit that it was bringing in.
var mergedHeads = map[string]string{"merge": "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD", "rebase": "REBASE_HEAD"}
