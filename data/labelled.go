package data

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Labelled is a set of 8-bit images in memory, with a row of labels for each.
type Labelled struct {
	Layout Layout
	Pixels []uint8
	Names  []string
	Labels []float64
}

// Count returns the number of images.
func (l Labelled) Count() int { return len(l.Pixels) / l.Layout.Size() }

// Save writes the set for [OpenImages]: as an archive if path ends in .npz, and
// else as a folder of PNG files with a labels.csv. The path must be new, or an
// empty folder.
func (l Labelled) Save(path string) error {
	if hasExtension(path, ".npz") {
		return CreateFile(path, func(w io.Writer) error { return WriteImages(w, l.Layout, l.Pixels, l.Names, l.Labels) })
	}
	if entries, _ := os.ReadDir(filepath.Clean(path)); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose a new folder", path)
	}
	rows := [][]string{append([]string{"file"}, l.Names...)}
	values := make([]float64, l.Layout.Size())
	for i := range l.Count() {
		for j := range values {
			values[j] = float64(l.Pixels[i*len(values)+j]) / 255
		}
		row := []string{fmt.Sprintf("%06d.png", i)}
		if err := CreatePNG(filepath.Join(path, row[0]), l.Layout.Image(values)); err != nil {
			return err
		}
		for _, label := range l.Labels[i*len(l.Names):][:len(l.Names)] {
			row = append(row, strconv.FormatFloat(label, 'g', -1, 64))
		}
		rows = append(rows, row)
	}
	return CreateFile(filepath.Join(path, "labels.csv"), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}

// CreatePNG is [CreateFile] for a picture.
func CreatePNG(path string, picture image.Image) error {
	return CreateFile(path, func(w io.Writer) error { return png.Encode(w, picture) })
}

// CreateFile writes a new file, and makes its folder. It never replaces a file,
// and leaves none behind if it fails.
func CreateFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose a new name", path)
	} else if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err = errors.Join(write(buffer), buffer.Flush(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
