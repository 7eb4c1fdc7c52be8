# What the third release did in an empty directory. "history" is `git fast-export --branches` of what it left, "state" is
# .git/cotenant, and "tree" the uncommitted files. None may change: a later format gets a directory of its own.
edit() { cotenant --as "$1" run "$2" -- sed -i "$3" "$2"; }
git init -q -b main .
echo data >.gitignore
for f in stacked parked overlap settled erased wiped dismissed; do seq 5 >$f; done
git add .gitignore stacked parked overlap settled erased wiped dismissed
git commit -qm first
cotenant install

cotenant --as ann branch lower
edit ann stacked s/1/ann/
cotenant --as ann commit -m lower --mine
cotenant --as bob branch upper --from lower
edit bob stacked s/ann/bob/
cotenant --as bob commit -m upper --mine

edit cat parked s/1/cat/
cotenant --as cat park

for f in overlap settled erased; do edit dan $f s/3/dan/; done
edit eve overlap s/dan/eve/
edit eve settled s/dan/eve/
edit eve erased s/dan/3/
cotenant resolve settled --keep dan

edit eve wiped s/2/eve/
edit eve dismissed s/2/eve/
git checkout -- wiped dismissed
cotenant backup dismiss dismissed

# The net keeps a current copy of one ignored file, and a backup of another.
mkdir data
echo current >data/current
echo removed >data/removed
cotenant --as fay run -- sh -c 'rm data/removed'
