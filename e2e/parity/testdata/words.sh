# The words in which the scenarios are written. TOOL is git or cotenant.
told=$HOME/told
: >"$told"
git init -q .
seq 1 9 >a; seq 11 19 >b; echo near >near
git add a b near; git commit -qm first
git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main; git clone -q ../origin.git ../peer
[ "$TOOL" = git ] || cotenant --as neighbour run near near-new -- sh -c 'echo half >>near; echo typed >near-new'

# step runs one of the three commands, and notes whether it succeeded. It must, unless one of the next three words comes first.
step() {
  "$@" >"$HOME/said" 2>&1 && result=ok || result=failed
  echo "$result" >>"$told"
  [ "$result" = "${expected:-ok}" ] || [ "$expected" = either ] || { echo "$*: $result"; cat "$HOME/said"; exit 1; }
}
fails() { expected=failed; "$@"; expected=ok; }
may_fail() { expected=either; "$@"; expected=ok; }
refuses() {
  setting=$1; shift
  before=$(git ls-remote origin; git rev-parse HEAD)
  fails "$@"
  grep -F -- "$setting" "$HOME/said"
  [ "$(git ls-remote origin; git rev-parse HEAD)" = "$before" ]
}
if [ "$TOOL" = git ]; then
  commit() { git add -- ${files-a} 2>/dev/null; step git commit "$@"; }
  pull() { step git pull --rebase; }
  push() { step git push; }
else
  commit() { step cotenant --as me commit "$@" ${files-a}; }
  pull() { step cotenant --as me pull; }
  push() { step cotenant --as me push; }
fi

change() { echo "more $(wc -l <a)" >>a; }
ours() { change; git commit -qm "${1:-ours}" a; }
theirs() { (cd ../peer; git pull -q; echo "more $(wc -l <b)" >>b; git commit -qm theirs "$@" b; git push -q); }
note() { "$@" >>"$told"; }

# hook EVENT SCRIPT installs a hook. spy installs hooks that note what they are told.
hook() { mkdir -p "${hooks:-.git/hooks}"; printf '#!/bin/sh\n%s\n' "$2" >"${hooks:-.git/hooks}/$1"; chmod +x "${hooks:-.git/hooks}/$1"; }
spy() {
  for event; do
    case $event in
    *-msg) more='cat "$1"' ;;
    pre-commit) more='git diff --cached --name-status; git symbolic-ref HEAD; env | grep -E "^GIT_(AUTHOR|EDITOR)" | sort' ;;
    post-commit) more='git rev-parse HEAD; env | grep -E "^GIT_(AUTHOR|EDITOR)" | sort' ;;
    pre-push | post-rewrite) more=cat ;;
    *) more=: ;;
    esac
    hook "$event" "{ echo $event \"\$@\"; $more; } >>\"\$HOME/told\""
  done
}
editor() { printf '#!/bin/sh\n%s\n' "$1" >"$HOME/editor"; chmod +x "$HOME/editor"; git config core.editor "$HOME/editor"; }
signing() {
  git config --global gpg.format ssh
  git config --global user.signingKey "$KEYS/trusted"
  git config --global gpg.ssh.allowedSignersFile "$KEYS/signers"
}
fork() { git init -q --bare ../fork.git; git remote add fork ../fork.git; }
submodule() {
  git init -q --bare ../lib.git; git clone -q ../lib.git ../lib 2>/dev/null
  (cd ../lib; echo 1 >l; git add l; git commit -qm lib; git push -q)
  git submodule -q add ../lib.git lib; git commit -qm 'add lib' .gitmodules lib; git push -q
}

# report prints what the hooks were told and how every repository stands, and then each commit, parents first.
report() {
  [ "$TOOL" = git ] || [ "$(cat near near-new)" = "$(printf 'near\nhalf\ntyped')" ]
  cat "$told"
  git status --porcelain -- . ':!near*'; git diff -- . ':!near*'; git config --local --get-regexp '^branch' || :
  for repo in .git ../*.git; do
    echo "$repo:"
    git -C "$repo" for-each-ref --format='%(refname) %(if)%(tag)%(then)%(*objectname)%(else)%(objectname)%(end)' refs/heads refs/tags refs/for refs/review
    for notes in $(git -C "$repo" for-each-ref --format='%(refname)' refs/notes); do git -C "$repo" notes --ref="$notes" list | sort; done
  done
  for repo in .git ../*.git; do
    git -C "$repo" rev-list --reverse --topo-order --exclude='refs/notes/*' --all --reflog | git -C "$repo" cat-file --batch='== commit %(objectname)'
  done
}

