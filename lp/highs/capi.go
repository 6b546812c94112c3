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
	Version        func() string        `c:"Highs_version"`
	SizeofInt      func(instance) int32 `c:"Highs_getSizeofHighsInt"`
	Create         func() instance      `c:"Highs_create"`
	Destroy        func(instance)       `c:"Highs_destroy"`
	ResetScheduler func(blocking int32) `c:"Highs_resetGlobalScheduler"`

	SetBool      func(h instance, option string, value int32) int32   `c:"Highs_setBoolOptionValue"`
	SetInt       func(h instance, option string, value int32) int32   `c:"Highs_setIntOptionValue"`
	SetString    func(h instance, option, value string) int32         `c:"Highs_setStringOptionValue"`
	SetDouble    func(h instance, option string, value float64) int32 `c:"Highs_setDoubleOptionValue"`
	OptionType   func(h instance, option string, kind *int32) int32   `c:"Highs_getOptionType"`
	ResetOptions func(instance) int32                                 `c:"Highs_resetOptions"`

	// Highs_passMip has one argument more than purego can pass on Windows.
	PassLP func(h instance, cols, rows, nonzeros, format, sense int32, offset float64,
		cost, lower, upper, rowLower, rowUpper []float64, start, index []int32, value []float64) int32 `c:"Highs_passLp"`
	SetIntegrality func(h instance, from, to int32, integrality []int32) int32      `c:"Highs_changeColsIntegralityByRange"`
	SetSolution    func(h instance, cols, rows, colDuals, rowDuals []float64) int32 `c:"Highs_setSolution"`

	AddCols func(h instance, count int32, cost, lower, upper []float64,
		nonzeros int32, start, index []int32, value []float64) int32 `c:"Highs_addCols"`
	AddRows func(h instance, count int32, lower, upper []float64,
		nonzeros int32, start, index []int32, value []float64) int32 `c:"Highs_addRows"`
	SetCosts     func(h instance, from, to int32, cost []float64) int32         `c:"Highs_changeColsCostByRange"`
	SetColBounds func(h instance, from, to int32, lower, upper []float64) int32 `c:"Highs_changeColsBoundsByRange"`
	SetRowBounds func(h instance, row int32, lower, upper float64) int32        `c:"Highs_changeRowBounds"`
	SetOffset    func(h instance, offset float64) int32                         `c:"Highs_changeObjectiveOffset"`

	SetCallback   func(h instance, callback, data uintptr) int32 `c:"Highs_setCallback"`
	StartCallback func(h instance, kind int32) int32             `c:"Highs_startCallback"`
	// The callback's struct changes between releases, so it is read by name.
	CallbackItem func(out unsafe.Pointer, name string) unsafe.Pointer `c:"Highs_getCallbackDataOutItem"`

	Run         func(instance) int32                                             `c:"Highs_run"`
	RunTime     func(instance) float64                                           `c:"Highs_getRunTime"`
	ModelStatus func(instance) int32                                             `c:"Highs_getModelStatus"`
	IntInfo     func(h instance, name string, value *int32) int32                `c:"Highs_getIntInfoValue"`
	DoubleInfo  func(h instance, name string, value *float64) int32              `c:"Highs_getDoubleInfoValue"`
	Int64Info   func(h instance, name string, value *int64) int32                `c:"Highs_getInt64InfoValue"`
	GetSolution func(h instance, cols, colDuals, rows, rowDuals []float64) int32 `c:"Highs_getSolution"`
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
	c := dynlib.BindAll[capi](lib)
	if err := lib.Err(); err != nil {
		return nil, err
	}
	if c.SizeofInt(0) != 4 {
		return nil, errors.New("it was built with 64-bit integers")
	}
	return c, nil
}
