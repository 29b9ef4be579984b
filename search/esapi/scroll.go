package esapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/search"
)

// scroll is a search that keeps its indexes as they were, and goes on after the last hit that it gave.
type scroll struct {
	id      string
	indexes []string
	expiry  *time.Timer

	// mutex guards what follows, and lets one page be read at a time.
	mutex sync.Mutex
	plan  *plan
	// readers is nil once the last page has been read or the scroll is removed.
	readers []*search.Reader
	removed bool
	// first holds what every page repeats of the first.
	first search.Result
	given int64
	// last has the sort values of each index's last hit.
	last map[string][]search.Value
}

// scrolls holds the scrolls that have been neither cleared nor left to expire.
type scrolls struct {
	mutex sync.Mutex
	open  map[string]*scroll
}

// scrollPrefix starts every scroll id. The rest is random, so that an id cannot be guessed.
const scrollPrefix = "scroll-"

// add gives the scroll an id and starts its clock.
func (s *scrolls) add(added *scroll, keepAlive time.Duration) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.open) >= maxScrolls {
		return newError(http.StatusTooManyRequests, typeRejected,
			"%d scrolls are open, which is the limit: clear each when it is done, or use search_after", maxScrolls)
	}
	added.id = scrollPrefix + rand.Text()
	added.expiry = time.AfterFunc(keepAlive, func() { s.remove(added) })
	s.open[added.id] = added
	return nil
}

func (s *scrolls) find(id string) *scroll {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.open[id]
}

func (s *scrolls) remove(removed *scroll) {
	s.removeIf(func(open *scroll) bool { return open == removed })
}

// removeIf ends the chosen scrolls, each once the page that it may be reading is done, and counts them.
func (s *scrolls) removeIf(chosen func(*scroll) bool) int {
	var removed []*scroll
	s.mutex.Lock()
	for id, open := range s.open {
		if chosen(open) {
			removed = append(removed, open)
			delete(s.open, id)
		}
	}
	s.mutex.Unlock()

	for _, ended := range removed {
		ended.mutex.Lock()
		ended.removed = true
		ended.expiry.Stop()
		ended.closeReaders()
		ended.mutex.Unlock()
	}
	return len(removed)
}

func (s *scroll) closeReaders() {
	for _, reader := range s.readers {
		reader.Close()
	}
	s.readers = nil
}

// readableWith reports that a caller who may read the named indexes may read all of the scroll's.
func (s *scroll) readableWith(names []string) bool {
	return !slices.ContainsFunc(s.indexes, func(index string) bool { return !slices.Contains(names, index) })
}

// writePage writes the next page, and renews the scroll for keepAlive, or for as long as before if that is 0.
func (s *scroll) writePage(ctx context.Context, w *writer, keepAlive time.Duration, totalAsNumber bool) error {
	started := time.Now()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.removed {
		return noSuchScroll(s.id)
	}
	p := s.plan
	p.keepAlive, p.totalAsNumber = cmp.Or(keepAlive, p.keepAlive), totalAsNumber
	s.expiry.Stop()
	defer s.expiry.Reset(p.keepAlive)

	page, err := s.nextPage(ctx)
	if err != nil {
		return err
	}
	w.open('{')
	w.key("_scroll_id").string(s.id)
	p.write(w, page, started)
	w.close('}')
	if s.given >= s.first.Total {
		s.closeReaders() // many clients never clear a scroll that they have read to its end
	}
	return nil
}

// nextPage goes on in each index from that index's last hit. One place for all would not do, since
// documents of two indexes can tie even on their ids.
func (s *scroll) nextPage(ctx context.Context) (*search.Result, error) {
	if len(s.readers) == 0 {
		return &s.first, nil
	}
	request := &s.plan.request
	parts := make([]*search.Result, len(s.readers))
	for i, reader := range s.readers {
		share := *request
		share.Partial, share.After = true, s.last[reader.Name()]
		var err error
		if parts[i], err = search.Search(ctx, &share, reader); err != nil {
			return nil, err
		}
		if parts[i].TimedOut {
			return nil, errTimedOut // going on would lose hits for good
		}
	}
	page, err := search.Merge(request, parts...)
	if err != nil {
		return nil, err
	}

	if s.given == 0 {
		s.first = search.Result{Total: page.Total, MaxScore: page.MaxScore}
		request.Aggregations = nil // only the first page has them
	}
	s.given += int64(len(page.Hits))
	for _, hit := range page.Hits {
		s.last[hit.Index] = hit.Sort
	}
	return page, nil
}

func noSuchScroll(id string) error {
	return &apiError{status: http.StatusNotFound, kind: typeNoScroll, onShard: true,
		reason: "the scroll [" + id + "] has expired or was cleared"}
}

func (d *decoder) readKeepAlive(v value) time.Duration {
	keepAlive := d.duration("scroll", v)
	if keepAlive <= 0 || keepAlive > maxKeepAlive {
		d.invalid("[scroll] must be above 0 and at most %.0fh, not [%s]", maxKeepAlive.Hours(), v)
	}
	return keepAlive
}

func (c *call) startScroll(p *plan) error {
	r := &p.request
	switch {
	case r.Offset > 0, r.Limit == 0, p.countUpTo < math.MaxInt64:
		return badRequest(typeValidation, "a scroll takes no [from], no [size] of 0 and no limit in [track_total_hits]")
	case r.After != nil, r.Collapse != nil:
		return badSearch(typeArgument, "a scroll takes neither [search_after] nor [collapse]")
	}
	r.SortValues = true
	var err error
	if r.Statistics, err = search.CollectStatistics(c.request.Context(), r, p.fieldTypes...); err != nil {
		return err
	}

	s := &scroll{plan: p, readers: p.fieldTypes, indexes: mapSlice(p.fieldTypes, (*search.Reader).Name), last: make(map[string][]search.Value)}
	if err := c.scrolls.add(s, p.keepAlive); err != nil {
		return err
	}
	for _, index := range s.indexes {
		delete(c.opened, index) // the scroll closes it
	}
	if err = s.writePage(c.request.Context(), &c.out, 0, p.totalAsNumber); err != nil {
		c.scrolls.remove(s)
	}
	return err
}

// scrollRequest is what the path, the parameters and the body say about scrolls.
type scrollRequest struct {
	ids           []string
	keepAlive     time.Duration
	totalAsNumber bool
}

func (r *scrollRequest) read(d *decoder, key string, v value) bool {
	switch key {
	case "scroll_id":
		r.ids = d.names(key, v)
	case "scroll":
		r.keepAlive = d.readKeepAlive(v)
	case "rest_total_hits_as_int":
		r.totalAsNumber = d.bool(key, v)
	default:
		return false
	}
	return true
}

func (c *call) readScrollRequest() (scrollRequest, error) {
	r := scrollRequest{ids: splitList(c.id)}
	for key, v := range c.parameters() {
		if !r.read(&c.decoder, key, v) {
			c.otherParameter(key, v)
		}
	}
	body, err := c.body()
	c.fail(err)
	for key, v := range c.members("the scroll", body) {
		if !r.read(&c.decoder, key, v) {
			c.unsupported("the scroll", key)
		}
	}
	if len(r.ids) == 0 {
		c.fail(badRequest(typeValidation, "the request has no [scroll_id]"))
	}
	for _, id := range r.ids {
		if !strings.HasPrefix(id, scrollPrefix) && id != "_all" {
			c.invalid("[%.80s] is not a scroll id", id)
		}
	}
	return r, c.err
}

func (c *call) continueScroll() error {
	r, err := c.readScrollRequest()
	if err != nil {
		return err
	}
	ctx := c.request.Context()
	s := c.scrolls.find(r.ids[0])
	if s == nil || !s.readableWith(c.catalog.Names(ctx)) {
		return noSuchScroll(r.ids[0])
	}
	return s.writePage(ctx, &c.out, r.keepAlive, r.totalAsNumber)
}

func (c *call) clearScrolls() error {
	r, err := c.readScrollRequest()
	if err != nil {
		return err
	}
	all, readable := slices.Contains(r.ids, "_all"), c.catalog.Names(c.request.Context())
	freed := c.scrolls.removeIf(func(s *scroll) bool {
		return (all || slices.Contains(r.ids, s.id)) && s.readableWith(readable)
	})
	if freed == 0 && !all {
		c.status = http.StatusNotFound
	}
	c.out.literal(`{"succeeded":true`)
	c.out.key("num_freed").int(int64(freed))
	c.out.close('}')
	return nil
}
