# What the third release did in an empty directory. "history" is `git fast-export --branches`, "state" is the journal and
# objects of .git/cotenant, and "tree" the files. None may change: a later format gets a directory of its own.
git init -q --template= -b main .
seq 4 >a
git add a
git commit -qm first

# The file returns twice to the content that Ann left. Bob's call, which makes the second return, is hidden from Dan's
# commit, as when it ends just after the commit has read the history.
cotenant --as ann run a -- sed -i '$a ann' a
cotenant --as dan run a -- sed -i '/^2$/a debug' a
cotenant --as dan run a -- sed -i '/debug/d' a
cotenant --as bob run a -- sed -i '/^3$/a trace' a
cotenant --as bob run b -- sh -ec 'sed -i /trace/d a
  mv .git/cotenant/journal/calls .git/hidden
  { echo dan; cat a; } | env -i HOME="$HOME" PATH="$PATH" cotenant --as dan write --take a
  env -i HOME="$HOME" PATH="$PATH" cotenant --as dan commit -m dan --mine
  mv .git/hidden .git/cotenant/journal/calls'
