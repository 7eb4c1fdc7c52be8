package e2e

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cotenant/cotenant/internal/testkit"
)

const accessACL = "system.posix_acl_access"

// aclForOneUser lets the owner and one more user read and write, and shuts the file's group out.
func aclForOneUser() []byte {
	const owner, user, group, mask, others, nobody = 1, 2, 4, 16, 32, math.MaxUint32
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	for _, entry := range [][3]uint32{{owner, 6, nobody}, {user, 6, 61001}, {group, 0, nobody}, {mask, 6, nobody}, {others, 0, nobody}} {
		acl = binary.LittleEndian.AppendUint32(acl, entry[0]|entry[1]<<16)
		acl = binary.LittleEndian.AppendUint32(acl, entry[2])
	}
	return acl
}

func setAttribute(d *testkit.Dir, path, name string, value []byte) {
	d.T.Helper()
	if err := unix.Setxattr(d.In(path).Path, name, value, 0); errors.Is(err, errors.ErrUnsupported) {
		d.T.Skipf("this file system has no %s", name)
	} else if err != nil {
		d.T.Fatal(err)
	}
}

func attribute(d *testkit.Dir, path, name string) string {
	value := make([]byte, 256)
	size, _ := unix.Getxattr(d.In(path).Path, name, value)
	return string(value[:max(size, 0)])
}

func TestAReplaceKeepsTheACLAndExtendedAttributes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`printf '{\n"a": 1,\n"b": 1,\n"c": 1,\n"d": 1\n}\n' >m.json; git add .; git commit -qm m`)
	peer := d.Remote()
	setAttribute(d, "m.json", accessACL, aclForOneUser())
	setAttribute(d, "m.json", "user.origin", []byte("here"))
	// What is made in the git directory inherits this, which a file without an ACL must not get.
	setAttribute(d, ".git", "system.posix_acl_default", aclForOneUser())
	peer.Sh(`sed -i 's/"d": 1/"d": 2/' m.json; echo more >>a; git commit -qam peer; git push -q`)
	for _, command := range []string{"pull", "set m.json a 2", "discard m.json", "backup restore m.json"} {
		before := d.Read("m.json")
		d.Sh("cotenant --as ann " + command)
		kept := attribute(d, "m.json", accessACL) == string(aclForOneUser()) && attribute(d, "m.json", "user.origin") == "here"
		if replaced := d.Read("m.json") != before; !replaced || !kept {
			t.Fatalf("%s: replaced is %t, and kept is %t", command, replaced, kept)
		}
	}
	d.Sh("echo new | cotenant write --take b")
	if attribute(d, "a", accessACL)+attribute(d, "b", accessACL) != "" {
		t.Error("a file has gained an ACL")
	}
}

func TestARemovedFileComesBackWithItsOwnACL(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	d.Sh("echo '*.env' >.git/info/exclude; mkdir sub; echo key | tee .env draft plain plain.env sub/in; chmod 640 plain*")
	own := map[string]string{"plain": "", "plain.env": ""}
	for _, path := range []string{".env", "draft", "sub"} {
		setAttribute(d, path, accessACL, aclForOneUser())
		d.Sh("test -f " + path + " || chmod u+x " + path)
		own[path] = attribute(d, path, accessACL)
	}
	a.during("./tidy", "rm -r .env draft plain* sub")
	// New files now inherit this, and a mode of 640 would let its user read them.
	setAttribute(d, ".", "system.posix_acl_default", aclForOneUser())
	setAttribute(d, ".git/cotenant", "system.posix_acl_default", aclForOneUser())
	d.Prints("cotenant backup restore --vanished >&2; stat -c %a .env draft plain plain.env sub | xargs", "660 660 640 640 760")
	for path, want := range own {
		if got := attribute(d, path, accessACL); got != want {
			t.Errorf("%s has the ACL %x, want %x", path, got, want)
		}
	}
}
