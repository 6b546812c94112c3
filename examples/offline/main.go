// Command offline exports a memo's MILP, solves the file with each solver
// program on PATH, and turns each solution back into a checked plan.
//
//	go run ./examples/offline MEMO.json
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
)

// Each command line reads model.mps, and writes a solution named after the program.
var programs = [][]string{
	{"highs", "model.mps", "--time_limit", "60", "--solution_file", "highs.sol"},
	{"cbc", "model.mps", "-seconds", "60", "-solve", "-solution", "cbc.sol"},
	{"scip", "-c", "read model.mps set limits time 60 optimize write solution scip.sol quit"},
}

func compare(ctx context.Context, w io.Writer, m *memo.Memo, dir string) error {
	model, err := coplan.Export(ctx, m, coplan.Options{})
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "model.mps"))
	if err != nil {
		return err
	}
	if err := errors.Join(mpsfile.Write(file, model.Problem()), file.Close()); err != nil {
		return err
	}
	for _, command := range programs {
		start := time.Now()
		switch plan, err := solve(ctx, model, dir, command); {
		case errors.Is(err, exec.ErrNotFound):
			fmt.Fprintf(w, "%-6s is not installed\n", command[0])
		case err != nil:
			return fmt.Errorf("%s: %w", command[0], err)
		default:
			fmt.Fprintf(w, "%-6s cost %.7g per second, %d nodes, in %.2f s\n", command[0], plan.Cost, len(plan.Nodes), time.Since(start).Seconds())
		}
	}
	return nil
}

func solve(ctx context.Context, model *coplan.Model, dir string, command []string) (*coplan.Selection, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	solution, err := os.ReadFile(filepath.Join(dir, command[0]+".sol"))
	if err != nil {
		return nil, err
	}
	x, err := mpsfile.ReadSolution(bytes.NewReader(solution), model.Problem())
	if err != nil {
		return nil, err
	}
	return model.Decode(ctx, x)
}

func run(path string) error {
	m, err := memo.ReadFile(path)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "offline-")
	if err != nil {
		return err
	}
	return errors.Join(compare(context.Background(), os.Stdout, m, dir), os.RemoveAll(dir))
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: offline MEMO.json")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
