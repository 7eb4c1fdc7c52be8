# What the second release did in an empty directory. "history" is `git fast-export --all` of what it left, "state" is
# .git/cotenant, and "tree" the uncommitted files. None may change: a later format gets a directory of its own.
edit() { cotenant --as "$1" run "$2" -- sh -c "echo $3 >>$2"; }
git init -q -b main .
printf '[files]\nledgers = ["log.md"]\nmanifests = ["m.json"]\n' >.cotenant.toml
for f in a b c d e log.md; do echo first >$f; done
echo '{"n": 0}' >m.json
git add .cotenant.toml a b c d e log.md m.json
git commit -qm first
cotenant install

cotenant --as ann checkpoint -m 'the first task'
edit ann e ann
cotenant --as ann commit -m 'all of e' --mine
cotenant backup prune --all

edit ann a ann
edit bob a bob
cotenant --as ann commit -m 'part of a' --mine

cotenant --as dan branch fix
edit dan b dan
for w in dan bob; do cotenant --as $w append log.md $w; done
cotenant --as dan commit -m 'on a branch' --mine

cotenant --as bob set m.json n --inc

chmod 600 c
edit bob c discarded
cotenant --as bob discard c

edit eve d vanished
git checkout -- d
cotenant --as eve checkpoint

# These 200 names have keys that start alike, so their records share a few files.
many=$(python3 -c 'import hashlib; print(*[p for n in range(99999) if hashlib.sha256((p := f"many/{n}").encode()).digest()[0] == 0][:200])')
cotenant --as cat checkpoint
cotenant --as cat run many -- sh -c 'mkdir many; for f; do echo same >$f; done' sh $many
cotenant --as cat checkpoint
cotenant --as cat run many -- rm -r many
