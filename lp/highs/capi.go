package highs

import (
	"errors"
	"unsafe"

	"github.com/coplan/coplan/internal/dynlib"
)

// Constants of highs_c_api.h.
const (
	callError   = -1
	callWarning = 1
	rowWise     = 2
	minimize    = 1

	solutionFeasible = 2

	modelPresolveError         = 3
	modelSolveError            = 4
	modelPostsolveError        = 5
	modelOptimal               = 7
	modelInfeasible            = 8
	modelUnboundedOrInfeasible = 9
	modelUnbounded             = 10
	modelObjectiveBound        = 11
	modelObjectiveTarget       = 12
	modelTimeLimit             = 13
	modelIterationLimit        = 14
	modelUnknown               = 15
	modelSolutionLimit         = 16
	modelInterrupted           = 17
	modelMemoryLimit           = 18

	optionDouble = 2

	onLog              = 0
	onSimplexInterrupt = 1
	onIPMInterrupt     = 2
	onBetterPoint      = 4
	onMIPInterrupt     = 6
)

// instance is a C++ Highs object.
type instance uintptr

// capi is the part of the C API that a solve needs.
type capi struct {
	version        func() string
	sizeofInt      func(instance) int32
	create         func() instance
	destroy        func(instance)
	resetScheduler func(blocking int32)

	setBool      func(h instance, option string, value int32) int32
	setInt       func(h instance, option string, value int32) int32
	setString    func(h instance, option, value string) int32
	setDouble    func(h instance, option string, value float64) int32
	optionType   func(h instance, option string, kind *int32) int32
	resetOptions func(instance) int32

	// Highs_passMip has one argument more than purego can pass on Windows.
	passLP func(h instance, cols, rows, nonzeros, format, sense int32, offset float64,
		cost, lower, upper, rowLower, rowUpper []float64, start, index []int32, value []float64) int32
	setIntegrality func(h instance, from, to int32, integrality []int32) int32
	setSolution    func(h instance, cols, rows, colDuals, rowDuals []float64) int32

	addCols func(h instance, count int32, cost, lower, upper []float64,
		nonzeros int32, start, index []int32, value []float64) int32
	addRows func(h instance, count int32, lower, upper []float64,
		nonzeros int32, start, index []int32, value []float64) int32
	setCosts     func(h instance, from, to int32, cost []float64) int32
	setColBounds func(h instance, from, to int32, lower, upper []float64) int32
	setRowBounds func(h instance, row int32, lower, upper float64) int32
	setOffset    func(h instance, offset float64) int32

	setCallback   func(h instance, callback, data uintptr) int32
	startCallback func(h instance, kind int32) int32
	// The callback's struct changes between releases, so it is read by name.
	callbackItem func(out unsafe.Pointer, name string) unsafe.Pointer

	run         func(instance) int32
	runTime     func(instance) float64
	modelStatus func(instance) int32
	intInfo     func(h instance, name string, value *int32) int32
	doubleInfo  func(h instance, name string, value *float64) int32
	int64Info   func(h instance, name string, value *int64) int32
	getSolution func(h instance, cols, colDuals, rows, rowDuals []float64) int32
}

var search = dynlib.Search{
	Env:     "COPLAN_HIGHS_LIB",
	Program: "highs",
	Files: map[string][]string{
		"linux":   {"libhighs.so", "libhighs.so.1"},
		"darwin":  {"libhighs.dylib", "libhighs.1.dylib"},
		"windows": {"highs.dll", "libhighs.dll"},
	},
	Dirs:   []string{"/usr/local/lib", "/opt/homebrew/lib"},
	Advice: advice,
}

func bind(lib *dynlib.Library) (*capi, error) {
	c := new(capi)
	dynlib.Bind(lib, &c.version, "Highs_version")
	dynlib.Bind(lib, &c.sizeofInt, "Highs_getSizeofHighsInt")
	dynlib.Bind(lib, &c.create, "Highs_create")
	dynlib.Bind(lib, &c.destroy, "Highs_destroy")
	dynlib.Bind(lib, &c.resetScheduler, "Highs_resetGlobalScheduler")
	dynlib.Bind(lib, &c.setBool, "Highs_setBoolOptionValue")
	dynlib.Bind(lib, &c.setInt, "Highs_setIntOptionValue")
	dynlib.Bind(lib, &c.setString, "Highs_setStringOptionValue")
	dynlib.Bind(lib, &c.setDouble, "Highs_setDoubleOptionValue")
	dynlib.Bind(lib, &c.passLP, "Highs_passLp")
	dynlib.Bind(lib, &c.setIntegrality, "Highs_changeColsIntegralityByRange")
	dynlib.Bind(lib, &c.setSolution, "Highs_setSolution")
	dynlib.Bind(lib, &c.optionType, "Highs_getOptionType")
	dynlib.Bind(lib, &c.resetOptions, "Highs_resetOptions")
	dynlib.Bind(lib, &c.addCols, "Highs_addCols")
	dynlib.Bind(lib, &c.addRows, "Highs_addRows")
	dynlib.Bind(lib, &c.setCosts, "Highs_changeColsCostByRange")
	dynlib.Bind(lib, &c.setColBounds, "Highs_changeColsBoundsByRange")
	dynlib.Bind(lib, &c.setRowBounds, "Highs_changeRowBounds")
	dynlib.Bind(lib, &c.setOffset, "Highs_changeObjectiveOffset")
	dynlib.Bind(lib, &c.runTime, "Highs_getRunTime")
	dynlib.Bind(lib, &c.setCallback, "Highs_setCallback")
	dynlib.Bind(lib, &c.startCallback, "Highs_startCallback")
	dynlib.Bind(lib, &c.callbackItem, "Highs_getCallbackDataOutItem")
	dynlib.Bind(lib, &c.run, "Highs_run")
	dynlib.Bind(lib, &c.modelStatus, "Highs_getModelStatus")
	dynlib.Bind(lib, &c.intInfo, "Highs_getIntInfoValue")
	dynlib.Bind(lib, &c.doubleInfo, "Highs_getDoubleInfoValue")
	dynlib.Bind(lib, &c.int64Info, "Highs_getInt64InfoValue")
	dynlib.Bind(lib, &c.getSolution, "Highs_getSolution")
	if err := lib.Err(); err != nil {
		return nil, err
	}
	if c.sizeofInt(0) != 4 {
		return nil, errors.New("it was built with 64-bit integers")
	}
	return c, nil
}
