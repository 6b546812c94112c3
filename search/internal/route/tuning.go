package route

// The planner.
const (
	// ticksPerEdge is the work of pricing an edge and finding the cheapest tree.
	ticksPerEdge = 18
	// These are worth so many edges: taking a step or giving it up; checking a plan, for each
	// step; and numbering a vertex.
	stepEffort, checkEffort, vertexEffort = 6, 100, 4
)

// Routing.
const (
	// maxAttempts bounds the routes tried for one query to meet its limits.
	maxAttempts = 24
	// repricingBudget bounds the edges priced again within one route.
	repricingBudget = 1 << 19
	// dearest caps the sum over a very deep tree, since +Inf means that there is no route.
	dearest = 1e307
)

// Construction.
const (
	maxRepairs = 32
	// spareEvictions is how many more times than there are queries the routes may give way.
	spareEvictions = 8
)

// Local search.
const (
	maxPasses = 4
	// leastGain is the share that a move must save, so that rounding cannot pass for one.
	leastGain = 1e-11
	// paidFor is what is left of a price that is taken as paid: enough to break ties.
	paidFor = 1e-3
)

// Limits.
const (
	// A limit that is broken gets a price at which its use costs firstShare of the
	// objective. The price then grows, slowly at first and faster with each round.
	firstShare                = 0.02
	firstGrowth, acceleration = 1.1, 1.15
	maxPriceRounds            = 16
	// Once the prices outweigh the objective hopeless times, a round must free leastRelief of some use.
	hopeless, leastRelief = 30, 1e-4
)

// Constraints.
const (
	// A row that is broken gets a penalty of firstPenalty times a query's mean cost, for
	// each unit of excess. meet doubles that up to maxMeetRounds times.
	firstPenalty, maxMeetRounds = 0.05, 40
)

// Reader constraints.
const (
	// gather prices a missing reader at firstShortPrice times a query's mean cost, and doubles that up to
	// shortDoublings times.
	firstShortPrice, shortDoublings = 0.1, 8
)

// Annealing.
const (
	// One run of the annealer prices about runEffort edges.
	runEffort = 4_000_000
	// The temperature falls from hottest to coldest times a query's mean cost, over all runs.
	hottest, coldest = 0.1, 0.01
	// A hot annealer multiplies that by hotter for each query that a shared run has.
	hotter = 1.5
	// maxMoved bounds the queries that one move routes again.
	maxMoved = 256
	// The price of a missing reader moves by shortPriceChange with each move, up to dearestShort times that cost.
	shortPriceChange, dearestShort = 0.002, 100
	// A constraint's penalty falls as fast, and rises by brokenPriceChange while it is broken. Most
	// plans met then hold, but a move can pass through one that does not.
	brokenPriceChange = 0.05
)

// Reassigning.
const (
	// One run of the reassigner prices about reassignEffort edges.
	reassignEffort = runEffort / 16
)

// labellingRounds is how often the labelling baseline flips its candidates.
const labellingRounds = 100

// The benefit baseline.
const (
	// To find a plan that uses little of the limits, each whole limit is priced at thrifty times the cost.
	thrifty = 1e6
	// leastShare stands for the share of the limits of a move that takes none.
	leastShare = 1e-12
)
