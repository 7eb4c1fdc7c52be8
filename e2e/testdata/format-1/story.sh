# What the first release did in that repository. "state" is the .git/cotenant that it left, and "tree" the files.
# Neither may change: a later format gets a directory of its own.
edit() { cotenant --as "$1" run "$2" -- sh -c "echo $3 >>$2"; }
cotenant install
cotenant --as ann checkpoint -m 'the first turn' --boundary 4
edit ann a ann
edit bob a bob
cotenant --as bob append log.md entry
cotenant --as bob set m.json key 1
cotenant --as ann read b
edit bob b discarded
cotenant --as bob discard b
cotenant related a
cotenant lock nightly -- false || true
cotenant --as cat checkpoint
edit cat c rewound
COTENANT_FAILPOINT=kill:land.file cotenant --as cat rewind 1 || true
