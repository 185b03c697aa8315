package inputs

import (
	"bytes"
	"compress/gzip"
	"testing"
)

func TestGunzip(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte("model")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, content := range [][]byte{zipped.Bytes(), []byte("model")} {
		if got, err := Gunzip(content); err != nil || string(got) != "model" {
			t.Errorf("got %q, %v", got, err)
		}
	}
	for n := 2; n < zipped.Len(); n++ {
		if _, err := Gunzip(zipped.Bytes()[:n]); err == nil {
			t.Errorf("%d of %d bytes were accepted", n, zipped.Len())
		}
	}
}
