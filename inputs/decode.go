package inputs

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxUnzippedSize limits what a gzipped file may hold, since it can be a
// thousand times the file's size. It has room for four of the largest tensors.
const MaxUnzippedSize = 1 << 30

// Gunzip returns what gzipped content holds, and any other content as it is.
func Gunzip(content []byte) ([]byte, error) {
	if !bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		return content, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, MaxUnzippedSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("a truncated or damaged gzip file: %w", err)
	}
	if len(content) > MaxUnzippedSize {
		return nil, fmt.Errorf("unzipped, it is past the limit of %d bytes", MaxUnzippedSize)
	}
	return content, nil
}

// Text returns content as UTF-8 with no byte-order mark.
func Text(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}
