package index

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// churn adds to, nests in and deletes from a few buckets, with values from none to several pages.
func churn(tx *bolt.Tx, random *rand.Rand) (err error) {
	name := func(among int) []byte { return fmt.Append(nil, random.IntN(among)) }
	for range random.IntN(300) {
		top := name(5)
		bucket, _ := tx.CreateBucketIfNotExists(top)
		switch chance := random.IntN(200); {
		case chance == 0:
			err = errors.Join(err, tx.DeleteBucket(top))
			continue
		case chance < 50:
			bucket, _ = bucket.CreateBucketIfNotExists(append(name(50), 'b'))
		case chance < 100:
			err = errors.Join(err, bucket.Delete(name(500)))
			continue
		}
		err = errors.Join(err, bucket.Put(name(500), make([]byte, random.IntN(1<<random.IntN(13)))))
	}
	return err
}

// A false alarm would get a sound index rebuilt.
func TestWhatBoltWritesPassesTheCheck(t *testing.T) {
	const pageSize = 1024
	random, path := rand.New(rand.NewPCG(1, 1)), filepath.Join(t.TempDir(), rootFile)
	commit := func(change func(*bolt.Tx) error) {
		db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, PageSize: pageSize})
		must(t, err)
		must(t, errors.Join(db.Update(change), db.Close()))
		must(t, checkBolt(path))
	}
	for range 60 {
		commit(func(tx *bolt.Tx) error { return churn(tx, random) })
	}
	commit(func(tx *bolt.Tx) error {
		bucket, _ := tx.CreateBucket([]byte("large"))
		return bucket.Put([]byte("value"), make([]byte, longFreelist*pageSize))
	})
	commit(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("large")) })
}
