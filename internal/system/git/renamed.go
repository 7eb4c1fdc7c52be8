package git

import "context"

// Renamed returns the files that git takes for renamed between two commits: their new paths, by their old ones.
func (r *Repo) Renamed(ctx context.Context, from, to string) (map[string]string, error) {
	call := r.Git("diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R", from, to)
	fields, err := call.Fields(ctx)
	renamed := map[string]string{}
	for ; len(fields) >= 3; fields = fields[3:] {
		renamed[fields[1]] = fields[2]
	}
	return renamed, err
}

// MergesFollowRenames reports whether the settings let a merge look for renames.
func (s Settings) MergesFollowRenames() bool {
	if _, set := s.Last("merge.renames"); set {
		return s.Bool("merge.renames")
	}
	return !s.IsOff("diff.renames")
}
