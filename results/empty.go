package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// CheckEmpty refuses a folder that holds anything. It need not exist.
func CheckEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose a new folder", dir)
	}
	return err
}

// EmptyDir returns a folder for output that can't be resumed: dir, which must be
// new or empty, or if that is "", a new one below runs/ that is named after kind.
func EmptyDir(dir string, kind Kind) (string, error) {
	if dir == "" {
		return NewDir(kind)
	}
	if err := CheckEmpty(dir); err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o777)
}
