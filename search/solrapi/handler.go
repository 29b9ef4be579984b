// Package solrapi serves Solr's query API over the embedded indexes: it parses a request to the query
// tree, and prints the result as Solr would.
package solrapi

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/search"
)

// Options are what the handler needs of the daemon.
type Options struct {
	Catalog  search.Catalog
	Importer Importer
	// Logger is told of failures that are not the caller's.
	Logger *slog.Logger
}

type handler struct {
	Options
	shardClient *http.Client
	exports     chan struct{}
	calls       sync.Pool
}

// New returns the handler for every path under /solr/. The caller authenticates requests, and passes
// what it learned to the Catalog and the Importer in the request's context.
func New(options Options) http.Handler {
	h := &handler{Options: options, shardClient: newShardClient(), exports: make(chan struct{}, maxExports)}
	h.calls.New = func() any { return new(call) }
	return h
}

// A call is one request and its reply. Calls are reused, to keep their buffers.
type call struct {
	*handler
	params
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	started time.Time

	index, route string
	reader       *search.Reader
	clock        clock
	depth        int // of embedded queries
	embedded     int // queries so far
	ranges       int // of range facets so far

	out  encoder
	json jsonEncoder
}

// maxKeptBuffer keeps one large reply from holding its memory for ever.
const maxKeptBuffer = 256 << 10

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := h.calls.Get().(*call)
	c.handler, c.ctx, c.writer, c.request, c.started = h, r.Context(), w, r, time.Now()
	defer c.release()
	if err := c.serve(); err != nil {
		c.writeError(err)
	}
}

func (c *call) release() {
	if c.reader != nil {
		c.reader.Close()
	}
	if h := c.handler; cap(c.json.data) <= maxKeptBuffer {
		clear(c.list)
		*c = call{params: params{list: c.list[:0]}, json: jsonEncoder{buffer: buffer{c.json.data[:0]}, open: c.json.open[:0]}}
		h.calls.Put(c)
	}
}

func (c *call) serve() error {
	path := strings.TrimSuffix(strings.TrimPrefix(c.request.URL.Path, "/solr/"), "/")
	c.index, c.route, _ = strings.Cut(path, "/")
	readErr := c.readParams()
	if handler := c.get("qt"); c.route == "select" && handler != "" && handler != "standard" {
		c.route = strings.Trim(handler, "/")
	}
	c.chooseEncoder()
	if readErr != nil {
		return readErr
	}
	serve, err := c.findRoute()
	if err != nil {
		return err
	}
	if err := c.refuseUnsupported(); err != nil {
		return err
	}
	return serve(c)
}

func (c *call) findRoute() (func(*call) error, error) {
	if method := c.request.Method; method != http.MethodGet && method != http.MethodPost && method != http.MethodHead {
		c.writer.Header().Set("Allow", "GET, HEAD, POST")
		return nil, statusErrorf(http.StatusMethodNotAllowed, "%s is not allowed: use GET or POST", method)
	}
	switch first, _, _ := strings.Cut(c.route, "/"); {
	case c.route == "select" || c.route == "query":
		return (*call).serveSelect, nil
	case c.route == "get":
		return (*call).serveGet, nil
	case c.route == "export":
		return (*call).serveExport, nil
	case c.route == "terms":
		return (*call).serveTerms, nil
	case c.route == "suggest":
		return (*call).serveSuggest, nil
	case first == "schema":
		return (*call).serveSchema, nil
	case c.route == "analysis/field":
		return (*call).serveAnalysis, nil
	case c.route == "admin/ping":
		return (*call).servePing, nil
	case c.route == "dataimport":
		return (*call).serveImport, nil
	case c.route == shardRoute:
		return (*call).serveShard, nil
	case first == "update":
		return nil, badRequest("an index follows MySQL and takes no updates: write to the table")
	}
	return nil, statusErrorf(http.StatusNotFound, "no handler at %.200q: the path is /solr/INDEX/ and then select, query, get, export, "+
		"terms, suggest, schema, analysis/field, admin/ping or dataimport", c.request.URL.Path)
}

// open opens the index that the path names, as c.reader, and reads the request's clock.
func (c *call) open() (err error) {
	if c.reader, err = c.openIndex(c.index); err != nil {
		return err
	}
	c.clock = c.readClock()
	return c.err
}

func (c *call) openIndex(name string) (*search.Reader, error) {
	wait, err := search.ParseWait(c.get("wait_for"), c.get("wait_timeout"))
	if err != nil {
		return nil, err
	}
	return c.Catalog.Open(c.ctx, name, wait)
}

func (c *call) servePing() error {
	if err := c.open(); err != nil {
		return err
	}
	c.begin(http.StatusOK, false)
	c.out.key("status").text("OK")
	return c.finish(http.StatusOK)
}

// begin opens the reply and writes its responseHeader.
func (c *call) begin(status int, partial bool) {
	e := c.out
	e.begin(object)
	if c.flag("omitHeader", false) && !partial {
		return
	}
	e.key("responseHeader").begin(object)
	if partial {
		e.key("partialResults").boolean(true)
	}
	if status == http.StatusOK {
		status = 0
	}
	e.key("status").integer(int64(status))
	e.key("QTime").integer(time.Since(c.started).Milliseconds())
	if c.get("echoParams") != "none" && (c.route == "select" || c.route == "query") {
		c.echoParams()
	}
	e.end()
}

// finish closes the reply and sends it.
func (c *call) finish(status int) error {
	c.out.end()
	body := c.out.take()
	c.send(status, c.out.contentType(), body)
	c.json.data = body[:0] // every format starts from this buffer, so it keeps what they grew
	return nil
}

func (c *call) send(status int, contentType []string, body []byte) {
	header := c.writer.Header()
	header["Content-Type"] = contentType
	const measuredByServer = 2048 // net/http finds the length of a reply up to this size, more cheaply
	if len(body) > measuredByServer {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	c.writer.WriteHeader(status)
	_, _ = c.writer.Write(body) // a caller that has gone cannot be told
}

func (c *call) writeError(err error) {
	status := c.report(err)
	c.chooseEncoder()
	if c.route == "export" {
		c.writeExportError(status, err)
		return
	}
	c.begin(status, false)
	c.out.key("error").begin(object)
	c.out.key("msg").text(err.Error())
	c.out.key("code").integer(int64(status))
	c.out.end()
	_ = c.finish(status) // it never fails
}

// report returns the status for err, and logs it if the fault is this node's.
func (c *call) report(err error) int {
	status := statusOf(err)
	if status == http.StatusInternalServerError && c.ctx.Err() == nil {
		c.Logger.Error("a search failed", "index", c.index, "handler", c.route, "error", err)
	}
	return status
}
