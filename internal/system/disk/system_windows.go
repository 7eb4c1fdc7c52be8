package disk

import "io/fs"

func owner(fs.FileInfo) (uid, gid int) { return 0, 0 }
func touchAsWriter(string) error       { return fs.ErrPermission }
