// The race detector's pointer checks end the process when bolt follows a damaged page.

//go:build unix && !race

package index

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	quietScorch(t)
	random := rand.New(rand.NewPCG(1, 1))
	files, docs := soundIndex(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, tries := files[name], 5
		if name == rootFile {
			tries = 400
		}
		for range tries {
			at := random.IntN(len(data))
			for data[at] == 0 { // most of root.bolt is unused
				at = random.IntN(len(data))
			}
			flipped := bytes.Clone(data)
			flipped[at] ^= 1 << random.IntN(8)
			if x, err := openChanged(t, files, name, flipped); err == nil {
				s := snapshot(t, x)
				if err := x.Close(); !errors.Is(err, ErrDamaged) {
					must(t, err)
				}
				equal(t, fmt.Sprint("documents after a flip at ", at, " of ", name), maps.Equal(contents(t, s), docs), true)
				equal(t, "checkpoint", string(x.Checkpoint()), soundCheckpoint)
			}
		}
	}
}
