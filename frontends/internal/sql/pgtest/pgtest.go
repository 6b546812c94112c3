//go:build unix

// Package pgtest starts a PostgreSQL server for tests, on a socket in a
// temporary folder and on no network address.
package pgtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/tests/testenv"
)

// Server is a running server.
type Server struct {
	// Bin is the folder of its programs.
	Bin string
	// URL connects to its one database.
	URL string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// programs finds the server's folder: by PATH, or where Debian keeps it.
func programs(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("initdb"); err != nil {
		if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
			return filepath.Dir(found[len(found)-1])
		}
	}
	path, err := filepath.EvalSymlinks(testenv.Program(t, "initdb"))
	check(t, err)
	return filepath.Dir(path)
}

// unprivileged returns whom to run as, since PostgreSQL refuses to run as root.
func unprivileged(t testing.TB, dir string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, errUID := strconv.Atoi(nobody.Uid)
	gid, errGID := strconv.Atoi(nobody.Gid)
	check(t, errors.Join(errUID, errGID))
	check(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// Start starts a server that ends with the test. Settings are like "work_mem=8MB".
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	bin := programs(t)
	// t.TempDir is too long for a socket's path, and closed to other users.
	dir, err := os.MkdirTemp("/tmp", "coplan-pg")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	credential := unprivileged(t, dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: credential}
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TZ=UTC"}
		return cmd
	}
	data := filepath.Join(dir, "data")
	if out, err := command("initdb", "-D", data, "-U", "coplan", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	args := []string{"-D", data, "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "autovacuum=off"}
	for _, s := range settings {
		args = append(args, "-c", s)
	}
	server := command("postgres", args...)
	endWithParent(server.SysProcAttr)
	var log bytes.Buffer
	server.Stdout, server.Stderr = &log, &log
	check(t, server.Start())
	ended := make(chan error, 1)
	go func() { ended <- server.Wait(); close(ended) }()
	t.Cleanup(func() {
		if server.Process.Signal(syscall.SIGQUIT) == nil {
			<-ended
		}
	})
	s := &Server{Bin: bin, URL: fmt.Sprintf("postgres:///postgres?host=%s&port=5432&user=coplan&sslmode=disable", dir)}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		if conn, err := pgx.Connect(t.Context(), s.URL); err == nil && conn.Close(t.Context()) == nil {
			return s
		}
		select {
		case err := <-ended:
			t.Fatalf("postgres ended: %v\n%s", err, &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
	t.Fatal("postgres did not come up")
	return nil
}

// Connect opens a connection that ends with the test.
func (s *Server) Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), s.URL)
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close(context.Background())) })
	return conn
}
