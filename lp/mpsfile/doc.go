// Package mpsfile moves models and solutions between package lp and files.
//
// [Write] makes MPS that HiGHS, CBC, SCIP, glpsol and lp_solve all read alike,
// and [WriteLP] makes CPLEX LP text for people. [Read] takes either format.
// [ReadSolution] brings back what a solver's program found, and [Exporter] is a
// back end that saves each model it is given.
//
// The writers do not scale. For costs far from 1, write [lp.Problem.Scaled].
package mpsfile
