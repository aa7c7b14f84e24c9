// Package managed keeps one background daemon for each target, so that many short commands
// share one SPICE connection. It knows targets, package daemon and the HTTP client, but no verb.
//
// A daemon's name is a keyed digest of its target, so it holds no secret. In the per-user
// folder it has NAME.sock, NAME.log and NAME.run. It holds a lock on NAME.run for as long as
// it lives, and describes itself there once it is connected. PLACE.last links a console
// file's path to the daemon that it last named.
package managed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Folder is the path of the per-user folder.
type Folder string

// OpenFolder creates the folder if need be, and refuses one that another user could have
// planted or can reach.
func OpenFolder() (Folder, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("spicectl-%d", os.Geteuid()))
	if runtime := os.Getenv("XDG_RUNTIME_DIR"); runtime != "" {
		dir = filepath.Join(runtime, "spicectl")
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s must be a folder of your own with mode 0700: remove it, or set XDG_RUNTIME_DIR", dir)
	}
	return Folder(dir), nil
}

func (f Folder) path(name, extension string) string {
	return filepath.Join(string(f), name+extension)
}

// key returns the folder's random key. Of several commands that race to make it, one wins.
func (f Folder) key() ([]byte, error) {
	path := f.path("key", "")
	if key, err := os.ReadFile(path); err == nil {
		return key, nil
	}
	draft := f.path(rand.Text(), ".new")
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(rand.Text()), 0o600); err != nil {
		return nil, err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// setLast records that a path now means the named daemon.
func (f Folder) setLast(place, name string) error {
	if f.last(place) == name {
		return nil
	}
	draft := f.path(rand.Text(), ".new")
	if err := os.Symlink(name, draft); err != nil {
		return err
	}
	return os.Rename(draft, f.path(place, ".last"))
}

func (f Folder) last(place string) string {
	name, _ := os.Readlink(f.path(place, ".last"))
	return name
}
