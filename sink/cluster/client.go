package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"sluice/sink"
)

const (
	dialTimeout   = 5 * time.Second
	maxReplyBytes = 256 << 20
)

// Client calls a cluster. It stays with one node until that node fails.
type Client struct {
	config  Config
	http    *http.Client
	current atomic.Int32
}

// NewClient checks the configuration. It does no I/O.
func NewClient(config Config) (*Client, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	return &Client{config: config, http: &http.Client{
		Timeout: cmp.Or(config.Timeout, DefaultTimeout),
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSClientConfig:     config.TLS,
			MaxIdleConnsPerHost: 2 * concurrentBulks,
			IdleConnTimeout:     time.Minute,
			// Compressing replies would cost the cluster more than it saves.
			DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// StatusError is a reply other than 2xx.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the cluster answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

// Is counts every status as passing, unless it faults the request itself. Lost rights are among
// them: they are mended in the cluster, and sluice should then carry on by itself.
func (e *StatusError) Is(target error) bool {
	return target == sink.ErrUnavailable && e.Status > http.StatusBadRequest
}

// Status returns the status of the reply that err reports, or 0.
func Status(err error) int {
	if reply, ok := errors.AsType[*StatusError](err); ok {
		return reply.Status
	}
	return 0
}

// Call sends body as JSON, or as a form if it is a url.Values, and decodes the answer into reply.
// Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, body, reply any) error {
	switch body := body.(type) {
	case nil:
		return c.Send(ctx, method, path, "", nil, reply)
	case url.Values:
		return c.Send(ctx, method, path, "application/x-www-form-urlencoded; charset=utf-8", []byte(body.Encode()), reply)
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.Send(ctx, method, path, "application/json", encoded, reply)
}

// Send is Call for a body that is encoded already.
func (c *Client) Send(ctx context.Context, method, path, contentType string, body []byte, reply any) (err error) {
	for range c.config.URLs {
		node := c.current.Load()
		err = c.sendTo(ctx, c.config.URLs[node], method, path, contentType, body, reply)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if status := Status(err); err == nil || status != 0 && status < http.StatusInternalServerError {
			return err
		}
		c.current.CompareAndSwap(node, (node+1)%int32(len(c.config.URLs)))
		// Only a request that reached nobody is safe to send again.
		if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
			return err
		}
	}
	return err
}

func (c *Client) sendTo(ctx context.Context, node, method, path, contentType string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(node, "/")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if c.config.APIKey != "" {
		request.Header.Set("Authorization", "ApiKey "+c.config.APIKey)
	} else if c.config.User != "" {
		request.SetBasicAuth(c.config.User, c.config.Password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", sink.ErrUnavailable, node, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	switch {
	case err != nil:
		return fmt.Errorf("%w: %s: %w", sink.ErrUnavailable, node, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return &StatusError{Status: response.StatusCode, Message: errorMessage(response.StatusCode, answer)}
	case reply == nil:
		return nil
	}
	if err := json.Unmarshal(answer, reply); err != nil {
		return fmt.Errorf("%w: %s did not answer as expected; check the sink's url and type: %w", sink.ErrUnavailable, node, err)
	}
	return nil
}

// errorMessage picks the cause out of an error reply of OpenSearch, Solr or a proxy.
func errorMessage(status int, reply []byte) string {
	if status == http.StatusUnauthorized {
		// The reply is left out because a proxy may quote the credentials in it.
		return "check the sink's user and password, or its api_key"
	}
	message := string(reply)
	for _, found := range gjson.GetManyBytes(reply, "error.details.0.errorMessages.0", "error.msg", "error.root_cause.0.reason", "error") {
		if found.Exists() {
			message = found.String()
			break
		}
	}
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(message), " "))
}
