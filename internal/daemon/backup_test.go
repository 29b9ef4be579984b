package daemon

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// archiveOf returns a tar of files that each hold their own name.
func archiveOf(t *testing.T, names ...string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, name := range names {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
		_, err := io.WriteString(archive, name)
		must(t, err)
	}
	must(t, archive.Flush())
	return buffer.Bytes()
}

func save(dir string, archive []byte) (Saved, error) {
	return SaveBackup(dir, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil })
}

func TestABackupIsWholeOrAbsent(t *testing.T) {
	const blockSize, file = 512, "indexes/items/1/a"
	archive := archiveOf(t, file, "indexes/items/live", stateFile)
	dir := t.TempDir()
	for size := 0; size <= len(archive)-blockSize; size += blockSize / 2 {
		_, err := save(dir, archive[:size])
		expectError(t, err, "cut short")
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Fatalf("an archive cut at %d leaves %v", size, left)
		}
	}
	_, err := save(dir, archive)
	must(t, err)
	if content, err := os.ReadFile(filepath.Join(dir, file)); string(content) != file {
		t.Fatalf("read %q, %v", content, err)
	}
	_, err = save(dir, archive)
	expectError(t, err, "is not empty")
}

func TestABackupStaysInItsFolder(t *testing.T) {
	_, err := save(filepath.Join(t.TempDir(), "backup"), archiveOf(t, "../../outside", stateFile))
	expectError(t, err, "not a file of a data_dir")
}
