package lagrange

// Steps.
const (
	// A plan uses several shared resources, whose multipliers all move at once, so a full step would overshoot. The
	// stride shrinks when the smoothed bound falls, and recovers slowly.
	firstStride, longestStride, shortestStride = 0.3, 1, 0.01
	momentum                                   = 0.92
	shorten, lengthen                          = 0.7, 1.03
	// A step moves the multipliers by about the temperature, so cooling too soon freezes them. A temperature is held
	// for leastHeld to mostHeld steps, until one gains less than settled times the smoothing error. Then it is
	// multiplied by cooling.
	cooling, settled    = 0.55, 0.01
	leastHeld, mostHeld = 3, 100
	// minShare is the number of edges that is worth a goroutine. A pool counts for poolWeight.
	minShare, poolWeight = 20_000, 1000
	// A step takes ticksPerEdge for each edge, twice that for each entry, and ticksPerQuery more.
	ticksPerEdge, ticksPerQuery = 10, 60
)

// Prices.
const (
	// A price is multiplied by e^pace in each step: up if its limit is broken, and else down. As in Rprop, the pace
	// grows while the direction stays the same, and shrinks when it changes.
	firstPace, fastestPace, slowestPace = 0.05, 0.4, 1e-4
	speedUp, slowDown                   = 1.2, 0.5
	// A constraint's price may be 0, which no factor changes, so its update is offset by the temperature. Branching
	// shifts its optimum abruptly, so each node resets its pace to constraintPace.
	constraintPace = 0.3
	// priceRange bounds price × limit, as a multiple of the bound. Past it, rounding errors would exceed the bound's
	// gains.
	priceRange = 1e5
)

// Levels.
const (
	// A resource has up to maxLevels levels, or more while its entries stay within
	// maxEntries. Other amounts are rounded down.
	maxLevels, maxEntries = 12, 2500
	// maxFineEntries replaces maxEntries if Options.Grain is set.
	maxFineEntries = 30_000
	// Amounts closer than sameAmount times the greatest make one level; if there are
	// too many, that starts at firstCoarse and doubles.
	sameAmount, firstCoarse = 1e-9, 1e-6
)

// Column generation.
const (
	// Shares far below leastShare count as none.
	leastShare = 1e-2
	// A column leaves its pool once it has had no share for maxAge steps.
	maxAge = 30
	// All of a column's multipliers may move at once, so a pool is hotter than the queries,
	// by poolHeat for each reader, and takes a shorter stride.
	poolHeat, poolStride = 0.3, 0.5
)

// Supports.
const (
	// A priced run is in a node's support if it has over supportShare of running.
	supportShare = 0.1
	// Rounding a run's share is estimated to cost roundingLoss times that share of its standing cost.
	roundingLoss = 2
)

// Unfolding.
const (
	// A query stays as it is if unfolding it would make over maxLabels labels, or leave over maxTrees trees.
	maxLabels, maxTrees = 100_000, 200
	// ticksPerLabel is the work of making one, and sorting it.
	ticksPerLabel = 200
)

// The tree.
const (
	// batch is how many nodes are split at once, whatever the threads.
	batch = 4
	// Dives, which find plans, take up to diveShare of the work.
	diveShare = 0.2
	// The primal heuristic runs each time the node count has grown by 1/guessEvery.
	guessEvery = 2
	// Aspiration search is for a root of over slowNode edges and entries. Its first target is firstAim of the gap
	// above the bound, each step is aimGrowth times the last, and it stops at a target that takes over aimNodes.
	firstAim, aimGrowth, aimNodes = 0.1, 1.5, 200
	slowNode                      = 600_000
	// Iterative deepening raises a node's bound by the share deepening of its gap, deepenings times. Then the subtree
	// is searched in full.
	deepening, deepenings = 0.35, 2
)

// Nodes.
const (
	// A node is split as soon as patience more steps, at the present pace, would not finish it.
	patience = 12
	// The first quickNodes of a tree get the quick schedule. A leaf caps the bound, so it gets leafTries.
	quickNodes, leafTries = 100, 8
	// Multipliers move by about the temperature in a step, and branching may shift their optimum by far more than the
	// gap. So a node's first temperature is set from upheaval times its split's score, if that exceeds the gap.
	upheaval = 12
)

// Most trees are small, so the first quickNodes get few steps. In a large tree, tighter bounds save more
// than they cost. The multipliers of a pool take longer to settle than those of other levels.
var quickSchedule, slowSchedule, poolSchedule = schedule{0.3, 0.9, 6, 40}, schedule{0.65, 0.93, 12, 40}, schedule{0.4, 0.95, 36, 40}

// Shrinking.
const (
	// maxInline bounds the entries of a subtree that is folded into the edge above it.
	maxInline = 8
)
