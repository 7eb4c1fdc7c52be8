package git

// LooseStaged is Staged with no git process to fall back on.
func (r *Repo) LooseStaged(commit string) ([]Change, bool) { return r.looseStaged(commit) }

// ParseRaw reads what git's diff commands print with --raw -z.
var ParseRaw = parseRaw
