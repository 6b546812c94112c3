package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/document"
)

// maxAnswerBytes is far more than a count or one series needs.
const maxAnswerBytes = 32 << 20

// Server is the HTTP API of a Prometheus, or of anything that speaks it.
type Server struct {
	api     v1.API
	timeout time.Duration
	// name is the address without its user and query, which may hold a token.
	name string
	// secrets hides those in what the server says.
	secrets *strings.Replacer
}

// Client says how to make each request.
type Client struct {
	Header  http.Header
	Timeout time.Duration
	// ConfigFile, if not "", is Prometheus's HTTP client configuration: TLS, credentials and proxy.
	ConfigFile string
}

func (c Client) roundTripper() (http.RoundTripper, error) {
	if c.ConfigFile == "" {
		return api.DefaultRoundTripper, nil
	}
	text, err := document.ReadText(c.ConfigFile)
	if err != nil {
		return nil, err
	}
	settings, err := config.LoadHTTPConfig(string(text))
	if err != nil {
		return nil, &document.Error{File: c.ConfigFile, Err: err}
	}
	settings.SetDirectory(filepath.Dir(c.ConfigFile))
	configured, err := config.NewRoundTripperFromConfig(*settings, "coplan-promql")
	if err != nil {
		return nil, &document.Error{File: c.ConfigFile, Err: err}
	}
	return configured, nil
}

// NewServer checks the address and the client's configuration.
func NewServer(address string, c Client) (*Server, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path, "@") {
		return nil, errors.New("the address must be like http://localhost:9090")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/api/v1")
	configured, err := c.roundTripper()
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(api.Config{Address: u.String(), RoundTripper: transport{u, c.Header, configured}})
	if err != nil {
		return nil, err
	}
	return &Server{api: v1.NewAPI(client), timeout: c.Timeout, name: u.Scheme + "://" + u.Host + u.Path, secrets: secretsOf(u)}, nil
}

func secretsOf(u *url.URL) *strings.Replacer {
	const shortest = 4 // Hiding a value such as "1" would only garble a message.
	password, _ := u.User.Password()
	values := slices.Concat(slices.Collect(maps.Values(u.Query()))...)
	var pairs []string
	for _, secret := range append(values, u.RawQuery, password, u.User.Username()) {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, "…", url.QueryEscape(secret), "…")
		}
	}
	return strings.NewReplacer(pairs...)
}

// transport adds the user's headers, waits when told to, and bounds the size of an answer.
type transport struct {
	origin     *url.URL
	header     http.Header
	configured http.RoundTripper
}

// After "429 Too Many Requests" a request is sent again, up to maxRetries times.
// The wait starts at firstWait and doubles, unless the server names a longer one.
const (
	maxRetries = 5
	firstWait  = 250 * time.Millisecond
)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	for retries := 0; ; retries++ {
		response, err := t.send(r)
		if err != nil {
			return nil, err
		}
		wait := firstWait << retries
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
			wait = max(wait, time.Duration(seconds)*time.Second)
		}
		deadline, limited := r.Context().Deadline()
		if response.StatusCode != http.StatusTooManyRequests || retries == maxRetries ||
			limited && time.Until(deadline) < wait {
			response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
			return response, nil
		}
		_ = response.Body.Close() // Nothing in it is wanted.
		select {
		case <-r.Context().Done():
			return nil, r.Context().Err()
		case <-time.After(wait):
		}
	}
}

func (t transport) send(r *http.Request) (_ *http.Response, err error) {
	r = r.Clone(r.Context())
	if r.GetBody != nil {
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	// The headers and the configuration may hold a token, which a redirect must not carry elsewhere.
	if r.URL.Host != t.origin.Host || r.URL.Scheme != t.origin.Scheme && r.URL.Scheme != "https" {
		return api.DefaultRoundTripper.RoundTrip(r)
	}
	maps.Copy(r.Header, t.header)
	r.Host = cmp.Or(t.header.Get("Host"), r.Host) // Go ignores it among the headers.
	return t.configured.RoundTrip(r)
}

func query[T model.Value](ctx context.Context, s *Server, expr string) (result T, err error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	// Prometheus 2 takes no fraction in a duration.
	rounded := (s.timeout + time.Second - 1).Truncate(time.Second)
	value, warnings, _, err := s.api.Query(limited, expr, time.Time{}, v1.WithTimeout(rounded))
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return result, fmt.Errorf("no answer within %v (--timeout allows more)", s.timeout)
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		return result, failed.Err // The rest is the whole URL.
	} else if err != nil {
		return result, errors.New(s.secrets.Replace(err.Error()))
	}
	for _, warning := range warnings {
		// The engine's own remarks are about the expression. Any other may mean that data is missing.
		if !strings.HasPrefix(warning, "PromQL ") {
			return result, fmt.Errorf("the answer may be partial: the server warns %q", s.secrets.Replace(warning))
		}
	}
	result, ok := value.(T)
	if !ok {
		return result, fmt.Errorf("the answer to %s is of the wrong type", expr)
	}
	return result, nil
}
