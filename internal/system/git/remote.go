package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// Remotes lists the remotes' names.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	listed, err := r.Git("remote").Line(ctx)
	return strings.Fields(listed), err
}

// SetUpstream makes a branch follow a ref of a remote.
func (r *Repo) SetUpstream(ctx context.Context, branch, remote, ref string) error {
	section := "branch." + branch
	return errors.Join(
		r.Git("config", section+".remote", remote).Run(ctx),
		r.Git("config", section+".merge", ref).Run(ctx),
	)
}

// PushRemote returns the remote that git pushes a branch to, as far as the settings name one.
func (s Settings) PushRemote(branch string) string {
	section := "branch." + branch
	return cmp.Or(s.Get(section+".pushremote"), s.Get("remote.pushdefault"), s.Get(section+".remote"))
}

// Tracking returns the local ref to which the fetch settings map a remote's ref, or "".
func (s Settings) Tracking(remote, ref string) string {
	for _, refspec := range s.All("remote." + remote + ".fetch") {
		source, destination, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		before, after, isPattern := strings.Cut(source, "*")
		middle, begins := strings.CutPrefix(ref, before)
		middle, ends := strings.CutSuffix(middle, after)
		middleFits := isPattern || middle == ""
		if begins && ends && middleFits && strings.HasPrefix(destination, "refs/") {
			return strings.Replace(destination, "*", middle, 1)
		}
	}
	return ""
}

// A Transfer is one fetch or push. The repository's hooks run for it.
type Transfer struct {
	Remote   string
	Refspecs []string // none leaves it to git's settings
	Flags    []string
	Env      []string
	Messages io.Writer // if not nil, receives the messages of git and the hooks as they come
	Progress bool
}

func (r *Repo) transfer(t Transfer, command ...string) *Call {
	progress := "--no-progress"
	if t.Progress {
		progress = "--progress"
	}
	return r.Git(slices.Concat(command, []string{progress}, t.Flags, []string{"--", t.Remote}, t.Refspecs)...).
		AsTyped().Env(t.Env...).Progress(t.Messages)
}

// Fetch fetches without writing FETCH_HEAD, which a neighbour may be about to use.
// Git's errors are in English, so that callers can recognise them.
func (r *Repo) Fetch(ctx context.Context, t Transfer) error {
	return r.transfer(t, "fetch", "--no-write-fetch-head", "--no-auto-maintenance").Env("LC_ALL=C").Run(ctx)
}

// RemoteTips asks a remote for some of its refs, and returns their ids by full name.
// For a tag, the id is that of the tagged object.
func (r *Repo) RemoteTips(ctx context.Context, remote string, patterns ...string) (map[string]string, error) {
	listed, err := r.Git(append([]string{"ls-remote", "--", remote}, patterns...)...).Line(ctx)
	tips := map[string]string{}
	for line := range strings.Lines(listed) {
		if id, ref, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			tips[strings.TrimSuffix(ref, "^{}")] = id
		}
	}
	return tips, err
}

// FetchMissing gets the blobs that a partial clone lacks with one fetch, where git would fetch each blob by itself.
func (r *Repo) FetchMissing(ctx context.Context, settings Settings, blobs []Blob) error {
	isPartial := slices.ContainsFunc(settings, func(s Setting) bool {
		return s.Key == "extensions.partialclone" || strings.HasSuffix(s.Key, ".promisor")
	})
	request := requestFor(blobs)
	if !isPartial || request == nil {
		return nil
	}
	lasting := r.WithScratchObjects("") // or the next query would fetch them again
	cmd, err := lasting.Git("pack-objects", "--quiet", "--stdout", "--window=0", "--compression=0").
		Input(request).Command(ctx)
	if err != nil {
		return err
	}
	_ = cmd.Run() // a failure is reported by the next read of the blobs
	return nil
}
