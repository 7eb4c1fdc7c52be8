# What the third release did in an empty directory. "history" is `git fast-export --branches`, "state" is the journal and
# objects of .git/cotenant, and "tree" the files. None may change: a later format gets a directory of its own.
git init -q --template= -b main .
seq 4 >a
git add a
git commit -qm first

# Dan's commit sees the person's save and Bob's line as one gap. Bob's call is hidden from it, as when it ends just
# after the commit has read the history.
cotenant --as ann run a -- sed -i '$a ann' a
cotenant --as dan run a -- sed -i '1i dan' a
sed -i '/^1$/a save' a
cotenant --as bob run b -- sh -ec 'sed -i "/^3$/a bob" a
  mv .git/cotenant/journal/calls .git/hidden
  env -i HOME="$HOME" PATH="$PATH" cotenant --as dan commit -m dan --mine
  mv .git/hidden .git/cotenant/journal/calls'
