package position

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

func TestFilesAreOrderedByNumber(t *testing.T) {
	ascending := []string{"bin.000009:900", "bin.000010:4", "bin.000010:5000000000", "bin.999999:4", "bin.1000000:4"}
	for i, x := range ascending {
		for k, y := range ascending {
			a, okA := ParseCoordinates(x)
			b, okB := ParseCoordinates(y)
			if !okA || !okB || a.Before(b) != (i < k) || a.String() != x {
				t.Errorf("%s before %s = %v", a, b, a.Before(b))
			}
		}
	}
}

func TestAGTIDSetIsNotCoordinates(t *testing.T) {
	for _, text := range []string{"3e11fa47-71ca-11e1-9e33-c80aa9429562:5", "0-1-5", "now", "bin.000001:", "bin.x:4"} {
		if _, ok := ParseCoordinates(text); ok {
			t.Errorf("%q was read as coordinates", text)
		}
	}
}

func TestOffsetsDoNotWrap(t *testing.T) {
	at := Coordinates{"bin.000001", math.MaxUint32 - 10}.Advance(20).Advance(100)
	if want := uint64(1<<32 + 100); at.Offset != want {
		t.Errorf("offset = %d, want %d", at.Offset, want)
	}
}

func TestGTIDsAgreeWithAPlainSet(t *testing.T) {
	origins := []string{"3e11fa47-71ca-11e1-9e33-c80aa9429562:", "3e11fa47-71ca-11e1-9e33-c80aa9429562:tag:", "0e11fa47-71ca-11e1-9e33-c80aa9429562:"}
	random := rand.New(rand.NewPCG(1, 2))
	var set GTIDs
	plain, _ := mysql.ParseMysqlGTIDSet("")
	last, origin := map[string]uint64{}, origins[0]
	for range 500 {
		if random.IntN(5) == 0 {
			origin = origins[random.IntN(len(origins))]
		}
		last[origin] += 1 + uint64(random.IntN(20)/19)
		before := set
		set = set.With(origin, last[origin])
		if err := plain.Update(fmt.Sprint(origin, last[origin])); err != nil {
			t.Fatal(err)
		}
		if set.String() != plain.String() || !set.Contains(before) || before.Contains(set) {
			t.Fatalf("set = %s, want %s, after %s", set, plain, before)
		}
	}
}

func TestMariaDBKeepsTheLastOfEachDomain(t *testing.T) {
	set := GTIDs{}.With("0-1-", 5).With("0-1-", 6).With("10-1-", 3).With("0-2-", 7)
	want, err := ParseGTIDs("0-2-7, 10-1-3")
	if err != nil || !set.Equal(want) {
		t.Errorf("set = %s, want %s (%v)", set, want, err)
	}
}

func FuzzParseGTIDs(f *testing.F) {
	f.Add("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:tag:7")
	f.Add("0-1-5,1-2-3")
	f.Fuzz(func(t *testing.T, text string) {
		if set, err := ParseGTIDs(text); err == nil && !set.Contains(set) {
			t.Errorf("%q does not contain itself", text)
		}
	})
}
