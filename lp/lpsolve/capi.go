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
	version func(major, minor, release, build *int32)
	create  func(rows, cols int32) instance
	destroy func(instance)

	setVerbose    func(h instance, level int32)
	setOutputFile func(h instance, name string) bool
	setPresolve   func(h instance, mode, loops int32)
	setDepthLimit func(h instance, depth int32)
	branching     func(instance) int32
	setBranching  func(h instance, rule int32)
	setEpsInt     func(h instance, tolerance float64)
	setGap        func(h instance, absolute bool, gap float64)
	setCutoff     func(h instance, objective float64)
	putAbort      func(h instance, callback, data uintptr)
	putLog        func(h instance, callback, data uintptr)
	nodes         func(instance) int64
	iterations    func(instance) int64
	depth         func(instance) int32
	params        map[string]setter

	setRowMode   func(h instance, on bool) bool
	setObjective func(h instance, count int32, value []float64, col []int32) bool
	addRow       func(h instance, count int32, value []float64, col []int32, kind int32, rhs float64) bool
	setRange     func(h instance, row int32, width float64) bool
	setBounds    func(h instance, col int32, lower, upper float64) bool
	setInteger   func(h instance, col int32, on bool) bool

	solve        func(instance) int32
	statusText   func(h instance, status int32) string
	getVariables func(h instance, values []float64) bool
	getDuals     func(h instance, duals []float64) bool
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
	c := new(capi)
	dynlib.Bind(lib, &c.version, "lp_solve_version")
	dynlib.Bind(lib, &c.create, "make_lp")
	dynlib.Bind(lib, &c.destroy, "delete_lp")
	dynlib.Bind(lib, &c.setVerbose, "set_verbose")
	dynlib.Bind(lib, &c.setOutputFile, "set_outputfile")
	dynlib.Bind(lib, &c.setPresolve, "set_presolve")
	dynlib.Bind(lib, &c.setDepthLimit, "set_bb_depthlimit")
	dynlib.Bind(lib, &c.branching, "get_bb_rule")
	dynlib.Bind(lib, &c.setBranching, "set_bb_rule")
	dynlib.Bind(lib, &c.setEpsInt, "set_epsint")
	dynlib.Bind(lib, &c.setGap, "set_mip_gap")
	dynlib.Bind(lib, &c.setCutoff, "set_obj_bound")
	dynlib.Bind(lib, &c.putAbort, "put_abortfunc")
	dynlib.Bind(lib, &c.setRowMode, "set_add_rowmode")
	dynlib.Bind(lib, &c.setObjective, "set_obj_fnex")
	dynlib.Bind(lib, &c.addRow, "add_constraintex")
	dynlib.Bind(lib, &c.setRange, "set_rh_range")
	dynlib.Bind(lib, &c.setBounds, "set_bounds")
	dynlib.Bind(lib, &c.setInteger, "set_int")
	dynlib.Bind(lib, &c.solve, "solve")
	dynlib.Bind(lib, &c.statusText, "get_statustext")
	dynlib.Bind(lib, &c.getVariables, "get_variables")
	dynlib.Bind(lib, &c.getDuals, "get_dual_solution")
	dynlib.Bind(lib, &c.putLog, "put_logfunc")
	dynlib.Bind(lib, &c.nodes, "get_total_nodes")
	dynlib.Bind(lib, &c.iterations, "get_total_iter")
	dynlib.Bind(lib, &c.depth, "get_max_level")
	c.params = bindParams(lib)
	return c, lib.Err()
}
