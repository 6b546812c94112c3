// Package lists has the operations on slices that package slices lacks. All but Add leave their argument as it is.
package lists

import "slices"

// Map applies f to each item, in order.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// FlatMap joins what f gives for each item.
func FlatMap[T, U any](items []T, f func(T) []U) (all []U) {
	for _, item := range items {
		all = append(all, f(item)...)
	}
	return all
}

// Found lists what find gives for the items, where that is not nil.
func Found[T, U any](items []T, find func(T) *U) (all []*U) {
	for _, item := range items {
		if found := find(item); found != nil {
			all = append(all, found)
		}
	}
	return all
}

// Keep lists the items that pass the test.
func Keep[T any](items []T, test func(T) bool) []T {
	return Drop(items, func(item T) bool { return !test(item) })
}

// Drop lists the items that fail the test.
func Drop[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), test)
}

// Split lists the items that pass the test, and those that fail it.
func Split[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// Find returns the first item that passes the test, or else the zero value.
func Find[T any](items []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(items, test); i >= 0 {
		return items[i]
	}
	return found
}

// All reports whether every item passes the test.
func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Sum adds up what f gives for each item, in order.
func Sum[T any](items []T, f func(T) float64) (sum float64) {
	for _, item := range items {
		sum += f(item)
	}
	return sum
}

// In returns the test of being among the items.
func In[T comparable](items []T) func(T) bool {
	return func(item T) bool { return slices.Contains(items, item) }
}

// Add appends those of more that items lacks. Like append, it may use the spare room of items.
func Add[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// GroupBy splits items by key, in the order in which keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := at[k]; !ok {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], item)
	}
	return groups
}
