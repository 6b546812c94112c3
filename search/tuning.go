package search

// Tolerances.
const (
	// rounding is the relative error that a sum of costs may have.
	rounding = 1e-12
	// agreement is how far two ways to cost one plan may differ, as a share. No smaller gap can be proven.
	agreement = 1e-9
	// gapMargin keeps the sum of the parts' allowances, as rounded, within the gap that was asked for.
	gapMargin = 1e-6
	// solverNoise is the share by which an honest solver's bound may pass its own plan's cost.
	solverNoise = 1e-5
	// rowSlack loosens a MILP's limits. It is well above the solvers' tolerances, so that a plan just past
	// a limit is plainly within the row; and not round, so that few plans are just past the row.
	rowSlack = 1.37e-5
)

// Work is counted in ticks, each about a nanosecond. These were measured on the benchmarks' memos.
const (
	// Building a space, restricting one and writing its MILP take so many ticks for each edge.
	ticksToExpand, ticksToRestrict, ticksToModel = 300, 100, 1500
	// ticksToCheck is for each run of a plan, and ticksPerStep is what the scheduler adds to any step.
	ticksToCheck, ticksPerStep = 1500, 5000
)

// The scheduler.
const (
	// A step lasts 1/stepsSoFar of the work so far, so that little is wasted once a part is closed. Below
	// shortestStep, switching costs too much; above longestStep, workers hear of each other too late.
	stepsSoFar, shortestStep, longestStep = 16, 500_000, 40_000_000
	// To fill the time that another job overruns, a step may last longestStretch more.
	longestStretch = 5 * longestStep
	// A step lasts at least lighterStep of that, however light its job.
	lighterStep = 0.5
	// The first open-ended worker has a part to itself for headStart ticks for each edge. The others are slow to set up.
	headStart = 2000
	// firstLanes is the number of threads that the first unit of work is scheduled for, however many there are.
	firstLanes = 2
	// A job that promises to close the gap by a factor of e^fairGain has twice the weight of one that gains
	// nothing, and none has over mostWeight times as much: a proof shows no gain until it is nearly done.
	fairGain, mostWeight, leastWeight = 0.1, 4, 0.125
	// A step is fruitless if it closes the gap by less than leastGain. A job's weight halves once its fruitless
	// work is as much as it did before, and fruitlessPerEdge for each edge; it keeps at least leastWeight.
	leastGain, fruitlessPerEdge = 0.002, 30_000
	// A job's gains fade over gainMemory of its work so far, as finds get rarer with time.
	gainMemory = 0.3
	// With no limit, a part that no solver can finish is given up once its gap has closed by under
	// leastProgress in patience ticks, or for a small part patiencePerEdge for each edge.
	leastProgress, patience, patiencePerEdge = 0.01, 5_000_000_000, 100_000
	// loggedParts keeps a search of very many parts from logging each.
	loggedParts = 1000
)

// Memory. The collector needs about as much again as is in use, which these allow for.
const (
	// A space takes bytesPerEdge, with its costs and relaxation; a joint one, with its AND-OR graph, bytesPerJointEdge.
	bytesPerEdge, bytesPerJointEdge = 100, 300
	// The open nodes of one tree get treeBytes, or 1/treeShare of the limit.
	treeBytes, treeShare = 128 << 20, 8
)

// Nested shareable results.
const (
	// A space is huge if it has over hugeSpace edges, and its queries over hugeQuery each.
	hugeSpace, hugeQuery = 150_000, 8000
	// Any space of over slowSpace edges, and slowSpacePerCandidate for each candidate, comes after a plan from the memo.
	slowSpace, slowSpacePerCandidate = 1_000_000, 10
	// Before a huge space is built, the memo is annealed for annealPerEdge ticks for each of its edges, up to longestFirstCycle.
	annealPerEdge, longestFirstCycle = 150, 1_000_000_000
	// Each cycle is cycleGrowth times as long as the last, up to longestCycle.
	cycleGrowth, longestCycle = 4, 8_000_000_000
	// Branching waits until a nested part has been annealed for annealedFirst ticks for each edge: it first cools the
	// relaxation again, and the smaller the gap, the further that goes.
	annealedFirst = 500
)

// Limits are left out until a plan breaks them.
const (
	// A plan may stay over a limit for limitPatience ticks, in case a better one is within it.
	limitPatience = 1_000_000_000
	// After lazyRounds searches all limits are added, so that they cannot come one at a time.
	lazyRounds = 2
	// A limit is there from the start if an earlier plan uses over nearlyFull of it.
	nearlyFull = 0.99
	// mostFrugal bounds the limits whose least use is searched for, where no plan is found within them.
	mostFrugal = 4
)

// The relaxation.
const (
	// The temperature starts at firstHeat times a query's mean cost. After each run of
	// stepsPerRun steps comes a guided plan.
	firstHeat, stepsPerRun, maxRuns = 0.05, 12, 40
	// The bound has stalled once a run gains, and the temperature could still hide, less than stalled times the gap.
	stalled = 0.04
	// A limit's first price makes all of it cost between leastWorth and mostWorth of the plan.
	leastWorth, mostWorth = 0.01, 0.5
	// Edges are fixed again once no more than worthFixing of the gap is left.
	worthFixing = 0.8
	// A part starts afresh if no more than worthAnother of its edges are left, or worthCooling
	// of its gap: the relaxation then cools further before it stalls.
	worthAnother, worthCooling = 0.8, 0.4
	// Branching drops edges by itself, so where it is at work no more than worthRebranching may be left.
	worthRebranching = 0.25
	// Starting afresh loses the open-ended work done. Past cheapToLose times the rest, the part must shrink by more.
	cheapToLose = 4
	// A query is deep if its flow has more than shallowBranches, or had to leave some out.
	shallowBranches = 8
)

// Branching.
const (
	// A smaller relative gap than worthBranching is left to edge fixing and the solver. Below narrowGap, they come first.
	worthBranching, narrowGap = 0.001, 0.003
	// Past largestBranched edges a node takes seconds.
	largestBranched = 1_500_000
	// A finer relaxation is tried if the relative gap is over worthRefining and the
	// part has over tinyMILP edges. Solvers are quicker at the rest.
	worthRefining, tinyMILP = 0.01, 300
	// Its levels may lose about grainShare of the gap to rounding.
	grainShare = 0.05
	// Its steps are slower, so it is branched on only if it closes worthKeeping of the gap.
	worthKeeping = 0.1
	// mostSupports bounds the supports that wait.
	mostSupports = 16
	// A partly deep part gets landmarks only for a relative gap over worthExtracting.
	worthExtracting = 0.005
)

// MILPs.
const (
	// A part of up to smallMILP edges goes to the solver as it is, and so does one of up to
	// modestMILP whose relative gap is below worthPolishing. Past largestMILP a solver would need gigabytes.
	smallMILP, modestMILP, largestMILP = 5000, 30_000, 250_000
	worthPolishing                     = 1e-4
	// Where a tree of our own is at work, the MILP waits for modelAfter ticks for each edge: its first step is long.
	modelAfter = 15_000
	// Up to quickMILP edges it keeps a thread: its bound rises late, but is often the only one that gets there.
	// So it does under a limit, a little later: there its strong branching finds splits that our tree does not.
	quickMILP = 2000
	// On a gap below worthPolishing, local search joins it only after solverAlone ticks. Below worthBranching, it has spareShare.
	solverAlone, spareShare = 1_500_000_000, 0.05
	// Of a gap, the solver gets solverShare, and held memory that is left out heldShare.
	solverShare, heldShare = 0.8, 0.1
	// One step counts for up to latencyRange times the slowest query that is known to matter.
	latencyRange = 100
	// maxCuts bounds the solves of one model, where each lets a plan past a limit or a cost.
	maxCuts = 50
	// lp.Solve starts again, at a finer scale, once it has a plan over rescaled times
	// below its start. Bounds that low are not to be trusted while it runs.
	rescaled = 1000
	// A solver starts again from another worker's plan, if that closes worthRestarting of the gap that it began
	// with. Against its present gap, any small gain would make it repeat its root LP.
	worthRestarting = 0.3
	// A solver that cannot pause gets firstNodes, and then nodeGrowth times as many each time.
	firstNodes, nodeGrowth = 500, 8
	// Under cost model 3 the objective may take objectiveShare of the work and time, once it has a plan.
	objectiveShare = 0.8
	// referenceEffort bounds the greedy sharing of a whole model's warm start, in passes over the space.
	referenceEffort = 200
	// The constraints by themselves get contradictionNodes: if that settles nothing, the whole model will.
	contradictionNodes = 10_000
	// maxPlans is the most plans that are enumerated.
	maxPlans = 2_000_000
)

// Neighbourhoods.
const (
	// The first to be polished has firstWidth edges for each run of the plan, and each is wider than the last by widening.
	firstWidth, widening = 2, 3
	// Its limit on reduced cost is taken from a sample that has leastBelow edges below it, for an error of about a tenth.
	leastBelow = 100
	// A piece of one may take polishTicks for each edge. A wider one would be slower still.
	polishTicks = 200_000
	// One of some queries frees firstFreed at first. That grows by growth if a third of its work
	// was enough, and shrinks by it if all was not.
	firstFreed, growth = 30, 1.2
	// Its MILP has nearTicks, and nearTicksPerRun more for each run of the plan, to reach a relative gap of nearGap.
	nearTicks, nearTicksPerRun, nearGap = 40_000_000, 100_000, 1e-4
	// A descent from a support lasts descentTicks.
	descentTicks = 250_000_000
	// A part of under leastQueries has no neighbourhood much easier than itself.
	leastQueries = 20
)

// Annealing.
const (
	// Routes are first annealed over firstAnnealed edges for each run of the plan. Narrow
	// cycles gain most, as their moves are quick: each is half as long again as the last, and a quarter wider.
	firstAnnealed = 5
	// A relative gap over wideGap gets more annealing. After farOffAfter ticks, a cycle is hot with the probability hotChance.
	wideGap, farOffAfter, hotChance = 0.03, 500_000_000, 0.7
	// A part is nested if half of it has room for nestedWidth edges for each run. Its neighbourhoods
	// grow from that by half in each round, up to widestNested.
	nestedWidth, widestNested = 100, 900
	// A round frees all queries with the probability wholeChance, and if their group has under 1/mostGroups of them.
	wholeChance, mostGroups = 0.2, 10
	// A round has nestedCycles of cooling, each of which looks at each edge nestedPasses times. Their heats lie between
	// coolest and hottest: a few runs can cost many times the mean.
	nestedCycles, nestedPasses, coolest, hottest = 6, 150, 0.2, 3
	// The set-based greedy may take greedyTicks for each edge.
	greedyTicks = 5000
	// A deep part's first turn looks at each edge firstPasses times. Each is twice as long as the last, up to longestTurn edges.
	firstPasses, longestTurn = 10, 5_000_000
)

// Division.
const (
	// A part of over leastDivided edges is divided if no component then has over worthDividing of them.
	leastDivided, worthDividing = 10_000, 0.6
	// The pieces are solved up to divisionRounds times. A round that cannot close the part ends after dividedTicks for each edge.
	divisionRounds, dividedTicks = 4, 20_000
	// A difference in cost matters if it is over muchOfGap.
	muchOfGap = 0.25
)

// Decomposition, which shares leastDivided and worthDividing.
const (
	// Up to mostPriced limits are priced, in up to pricingRounds. In each, a price changes by up to a factor of priceGrowth.
	mostPriced, pricingRounds, priceGrowth = 4, 12, 2
	// At first, the limits together cost at least firstWorth of the plan.
	firstWorth = 0.1
	// A round solves the blocks to pricingShare of the gap, or for pricingTicks for each edge.
	pricingShare, pricingTicks = 0.1, 8000
	// Another follows if it could close worthPricing of the gap.
	worthPricing = 0.25
	// The plans of the last recombined rounds are mixed at the end.
	recombined = 3
	// The master problem is solved to masterGap, in up to masterNodes.
	masterGap, masterNodes = 1e-7, 2000
)
