package measure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// maxAnswerBytes is far more than a count or one series needs.
const maxAnswerBytes = 32 << 20

// Server is the HTTP API of a Prometheus, or of anything that speaks it.
type Server struct {
	api     v1.API
	timeout time.Duration
	// name is the address without its password.
	name string
}

// NewServer checks the address. The header and the timeout are for each request.
func NewServer(address string, header http.Header, timeout time.Duration) (*Server, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the address must be like http://localhost:9090")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/api/v1")
	client, err := api.NewClient(api.Config{Address: u.String(), RoundTripper: transport{u, header}})
	if err != nil {
		return nil, err
	}
	return &Server{api: v1.NewAPI(client), timeout: timeout, name: u.Redacted()}, nil
}

// transport adds the user's headers, and bounds the size of an answer.
type transport struct {
	origin *url.URL
	header http.Header
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	// The headers may hold a token, which a redirect must not carry elsewhere.
	if r.URL.Host == t.origin.Host && (r.URL.Scheme == t.origin.Scheme || r.URL.Scheme == "https") {
		r = r.Clone(r.Context())
		maps.Copy(r.Header, t.header)
	}
	response, err := api.DefaultRoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

func query[T model.Value](ctx context.Context, s *Server, expr string) (result T, err error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	value, _, _, err := s.api.Query(limited, expr, time.Time{}, v1.WithTimeout(s.timeout))
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return result, fmt.Errorf("no answer within %v (--timeout allows more)", s.timeout)
	} else if err != nil {
		return result, err
	}
	result, ok := value.(T)
	if !ok {
		return result, fmt.Errorf("the answer to %s is of the wrong type", expr)
	}
	return result, nil
}
