package main

func Example() {
	main()
	// Output:
	// optimal, at a cost of 403.96
	// north serves shops [0 1]
	// east serves shops [2 3]
	// south serves shops [4 5 6]
}
