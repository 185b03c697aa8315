package results

import (
	"fmt"
	"os"
)

// EmptyDir returns a folder for output that can't be resumed: dir, which must be
// new or empty, or if that is "", a new one below runs/ that is named after kind.
func EmptyDir(dir string, kind Kind) (string, error) {
	if dir == "" {
		return NewDir(kind)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; choose a new folder", dir)
	}
	return dir, err
}
