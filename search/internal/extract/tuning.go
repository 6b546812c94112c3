package extract

// Cooling.
const (
	// The temperature falls from hottest to coldest times the mean cost of a plan's runs.
	hottest, coldest = 2.0, 0.03
	// The first cycle looks at each edge firstPasses times, and each is half as long again as the last.
	firstPasses = 100
	// The estimates are renewed after moves that took as long as refreshPasses over the edges.
	refreshPasses = 2
	// flowChance is how often the estimates use area flow.
	flowChance = 0.5
	// leastGain is the share that a plan must save, so that rounding cannot pass for a gain.
	leastGain = 1e-9
	// ticksPerEdge is the work of looking at one edge. For cache misses, that is up to twice as much, in a graph of uncached edges.
	ticksPerEdge, uncached = 8, 500_000
)

// Moves.
const (
	// The probabilities that a move picks its run at random, not greedily; that it moves the run's other readers too;
	// and that it removes the old sub-plan first (ruin and recreate), so that none of it seems free.
	randomChance, wideChance, ruinChance = 0.3, 0.3, 0.7
	// noise blurs each greedy choice, as a share of the temperature.
	noise = 0.4
)

// The memo's own graph.
const (
	// In the cheapest trees, a candidate that a rule may speak against seems lastResort times as dear.
	lastResort = 1e12
	// The temperature falls from memoHottest to memoColdest times the mean cost of a choice, and is 0 once the share quenchAt of the work is done.
	memoHottest, memoColdest, quenchAt = 3.0, 0.1, 0.95
	// Moves take memoRefresh times as long as renewing the estimates.
	memoRefresh = 0.5
	// memoNoise is as noise. A choice that is behind by mostBlur times that is not worth a random number.
	memoNoise, mostBlur = 1, 5
	// Following an edge in a context takes stepEffort times as long as looking at one, which takes ticksPerMemoEdge.
	stepEffort, ticksPerMemoEdge = 6, 4
	// A plan is read up to clashTries times, as settling one clash between inputs can bring another.
	clashTries = 16
	// The graph takes ticksPerCandidate to build, and a plan ticksPerSlot to check.
	ticksPerCandidate, ticksPerSlot = 400, 1000
)

// Penalties.
const (
	// A sum that is over its bound costs a penalty for each unit of excess. That rises by
	// penaltyUp each time that the annealer finds it so, and otherwise falls by penaltyDown, to no
	// less than leastPenalty times the mean cost of a run.
	penaltyUp, penaltyDown, leastPenalty = 1.3, 1.03, 0.1
)
