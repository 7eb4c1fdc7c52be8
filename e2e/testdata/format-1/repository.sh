# Makes the repository that the stored state belongs to, with the same commit ids every time.
export GIT_AUTHOR_DATE='1800000000 +0000' GIT_COMMITTER_DATE='1800000000 +0000'
git init -q .
printf '[files]\nledgers = ["log.md"]\n' >.cotenant.toml
for f in a b c log.md; do echo first >$f; done
echo '{}' >m.json
git add .cotenant.toml a b c log.md m.json
git commit -qm first
