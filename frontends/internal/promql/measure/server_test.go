package measure

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestATokenThatTheServerRepeatsIsHidden(t *testing.T) {
	for status, answer := range map[int]string{
		http.StatusBadRequest: `{"status": "error", "errorType": "bad_data", "error": "refused %s"}`,
		http.StatusOK:         `{"status": "success", "data": {"resultType": "vector", "result": []}, "warnings": ["refused %s"]}`,
	} {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, _, _ := r.BasicAuth()
			w.WriteHeader(status)
			fmt.Fprintf(w, answer, user+" "+r.URL.RawQuery+" "+r.URL.Query().Get("key"))
		}))
		defer mock.Close()
		s, err := NewServer(strings.Replace(mock.URL, "//", "//s3cret-user@", 1)+"?key=s3cret%2Fkey", Client{Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		_, err = s.count(t.Context(), "up")
		if text := fmt.Sprint(err); !strings.Contains(text, "refused") || strings.Contains(text, "s3cret") {
			t.Errorf("with status %d: %v", status, err)
		}
	}
}
