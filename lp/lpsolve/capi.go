package lpsolve

import "github.com/coplan/coplan/internal/dynlib"

// Constants of lp_lib.h.
const (
	infinity = 1e30

	atMost  = 1
	atLeast = 2
	exactly = 3

	detailedLog = 5

	wantDuals         = 524288 + 1048576 // PRESOLVE_DUALS and PRESOLVE_SENSDUALS
	reducedCostFixing = 16384            // NODE_RCOSTFIXING

	noMemory   = -2
	optimal    = 0
	suboptimal = 1
	infeasible = 2
	unbounded  = 3
)

// instance is an lprec.
type instance uintptr

// capi is the part of the C API that a solve needs. Rows and columns count from 1.
type capi struct {
	Version func(major, minor, release, build *int32) `c:"lp_solve_version"`
	Create  func(rows, cols int32) instance           `c:"make_lp"`
	Destroy func(instance)                            `c:"delete_lp"`

	SetVerbose    func(h instance, level int32)                `c:"set_verbose"`
	SetOutputFile func(h instance, name string) bool           `c:"set_outputfile"`
	SetPresolve   func(h instance, mode, loops int32)          `c:"set_presolve"`
	SetDepthLimit func(h instance, depth int32)                `c:"set_bb_depthlimit"`
	Branching     func(instance) int32                         `c:"get_bb_rule"`
	SetBranching  func(h instance, rule int32)                 `c:"set_bb_rule"`
	SetEpsInt     func(h instance, tolerance float64)          `c:"set_epsint"`
	SetGap        func(h instance, absolute bool, gap float64) `c:"set_mip_gap"`
	SetCutoff     func(h instance, objective float64)          `c:"set_obj_bound"`
	PutAbort      func(h instance, callback, data uintptr)     `c:"put_abortfunc"`
	PutLog        func(h instance, callback, data uintptr)     `c:"put_logfunc"`
	Nodes         func(instance) int64                         `c:"get_total_nodes"`
	Iterations    func(instance) int64                         `c:"get_total_iter"`
	Depth         func(instance) int32                         `c:"get_max_level"`
	wholeSetters  map[string]func(instance, int32)
	realSetters   map[string]func(instance, float64)

	SetRowMode   func(h instance, on bool) bool                                                            `c:"set_add_rowmode"`
	SetObjective func(h instance, count int32, value []float64, col []int32) bool                          `c:"set_obj_fnex"`
	AddRow       func(h instance, count int32, value []float64, col []int32, kind int32, rhs float64) bool `c:"add_constraintex"`
	SetRange     func(h instance, row int32, width float64) bool                                           `c:"set_rh_range"`
	SetBounds    func(h instance, col int32, lower, upper float64) bool                                    `c:"set_bounds"`
	SetInteger   func(h instance, col int32, on bool) bool                                                 `c:"set_int"`

	Solve        func(instance) int32                    `c:"solve"`
	StatusText   func(h instance, status int32) string   `c:"get_statustext"`
	GetVariables func(h instance, values []float64) bool `c:"get_variables"`
	GetDuals     func(h instance, duals []float64) bool  `c:"get_dual_solution"`
}

var search = dynlib.Search{
	Env:     "COPLAN_LPSOLVE_LIB",
	Program: "lp_solve",
	Files: map[string][]string{
		"linux":   {"liblpsolve55.so"},
		"darwin":  {"liblpsolve55.dylib"},
		"windows": {"lpsolve55.dll"},
	},
	Dirs:   []string{"/usr/lib/lp_solve", "/usr/local/lib", "/opt/homebrew/lib"},
	Advice: advice,
}

func bind(lib *dynlib.Library) (*capi, error) {
	c := dynlib.BindAll[capi](lib)
	c.wholeSetters, c.realSetters = bindSetters[int32](lib, wholeParams), bindSetters[float64](lib, realParams)
	return c, lib.Err()
}
