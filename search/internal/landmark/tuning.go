package landmark

// The tree.
const (
	// rounding is the relative error that a long sum may have. Bounds are lowered by it.
	rounding = 1e-13
	// A round is stepsPerRound steps, and then new landmarks.
	stepsPerRound = 16
	// A vertex whose reduced cost is the mean cost of a run moves by meanStride in a step.
	meanStride = 0.6
	// A node is branched on once a round gains less than stalled times its gap, or the root rootStalled.
	stalled, rootStalled = 0.1, 0.004
	// A vertex is in the LP's support if its variable is over inUse.
	inUse = 0.05
	// ticksPerEdge is the work of looking at one edge.
	ticksPerEdge = 4
)

// Pseudocosts.
const (
	// A pseudocost's initial estimate weighs as much as an observed change of guessWeight in the variable.
	guessWeight = 0.1
	// An observed change counts as at least leastMove, so that a tiny one cannot inflate the pseudocost.
	leastMove = 0.05
)

// The LP.
const (
	// A dual that moves the point by less than negligible is 0.
	negligible = 1e-12
)

// LM-cut.
const (
	// maxCutEffort keeps one round of landmarks to about a second.
	maxCutEffort = 150_000_000
	// Stale heights give valid landmarks too, and to update them can take a hundred times
	// as long as a cut. So they wait until the cuts have taken staleShare of the last update.
	staleShare = 0.3
)

// Separation.
const (
	// A landmark is violated, and added, if its variables sum to less than wellMet.
	wellMet = 0.99
)

// Units.
const (
	// The units tried are the least cost divided by 1 to maxParts. All costs together may be up to maxUnits of them.
	maxParts, maxUnits = 1000, 1e9
)

// Walks.
const (
	// effortPerPop is what a vertex takes in the heap, in edges.
	effortPerPop = 12
)
