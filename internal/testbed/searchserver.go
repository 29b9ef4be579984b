package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// JVM sizes the Java machine of a search server. The zero value suits a test.
type JVM struct {
	// Heap is written as for -Xmx. The default is "512m".
	Heap string
	// Tuned keeps the server's own compiler and collector settings, which a benchmark needs.
	// Without it the server starts in half the time and runs slower.
	Tuned bool
}

func (j JVM) heap() string { return cmp.Or(j.Heap, "512m") }

// quickStartFlags trade peak speed for a short start.
var quickStartFlags = []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-AlwaysPreTouch"}

// SearchServer is a throwaway Solr or OpenSearch.
type SearchServer struct {
	// Address is its host:port on loopback.
	Address string
	// URL is the root of its API, with no slash at the end. Solr's ends in /solr.
	URL string
	// DataDir holds its indexes. It is Solr's home.
	DataDir string

	dir       string
	command   func() *exec.Cmd
	readyPath string
	process   *Process
}

// newSearchServer makes a server's folder, lets prepare fill it, and starts the server.
func newSearchServer(ctx context.Context, prepare func(s *SearchServer, ports [3]int) error) (*SearchServer, error) {
	var ports [3]int
	for i := range ports {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		ports[i] = port
	}
	dir, err := os.MkdirTemp("", "sluice-search-")
	if err != nil {
		return nil, err
	}
	address := Loopback(ports[0])
	s := &SearchServer{Address: address, URL: "http://" + address, DataDir: filepath.Join(dir, "data"), dir: dir}
	if err = prepare(s, ports); err == nil {
		err = s.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Start starts a server that was killed, at the same address, and waits until it answers.
func (s *SearchServer) Start(ctx context.Context) error {
	process, err := StartProcess(s.command(), filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	s.process = process
	return process.WaitUntil(ctx, func(ctx context.Context) error {
		_, err := s.Call(ctx, http.MethodGet, s.readyPath, "")
		return err
	})
}

// Kill ends the server as a crash would.
func (s *SearchServer) Kill() { s.process.Kill() }

// Process returns the server's current process.
func (s *SearchServer) Process() *Process { return s.process }

// Close kills the server and deletes its files.
func (s *SearchServer) Close() error {
	if s.process != nil {
		s.Kill()
	}
	return os.RemoveAll(s.dir)
}

// Call sends a JSON body, or none, to a path under URL and returns the reply. A status other than
// 2xx is an error.
func (s *SearchServer) Call(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.1000s", method, path, response.Status, reply)
	}
	return reply, err
}

// condaPrefix finds or installs a program whose Executable is in libexec/NAME/bin.
func condaPrefix(ctx context.Context, program Program) (string, error) {
	executable, err := program.Find(ctx)
	return strings.TrimSuffix(executable, program.Executable), err
}
