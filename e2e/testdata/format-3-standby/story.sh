# What the third release did in an empty directory. "standby.tar.gz" is the standby that was left, and "tree" the files.
# Neither may change: a later format gets a directory of its own.
git init -q --template= -b main .
echo '{"n": 1}' >m.json
seq 3 >a
git add m.json a
git commit -qm first
git clone -q --bare . ../origin.git
git remote add origin ../origin.git
git push -qu origin main

# Ann publishes an increment, and a peer makes an equal one, which may be its squash.
cotenant --as ann set m.json n --inc
cotenant --as ann commit -m ann m.json
git push -q origin HEAD:pr
git clone -q ../origin.git ../peer
(
  cd ../peer
  echo '{"n": 5}' >m.json && sed -i s/1/peer/ a && git commit -qam five
  echo '{"n": 6}' >m.json && git commit -qam six
  git push -q
)

# The ruling is stored, though Bob's edit stops the pull.
cotenant --as bob run a -- sed -i s/3/bob/ a
cotenant --as ann pull --not-squashed "$(git -C ../peer rev-parse HEAD)" || true

cotenant --as cat run -- rm -rf .git
