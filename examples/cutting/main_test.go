package main

// The pieces add up to 59.08 rolls.
func Example() {
	main()
	// Output:
	// at least 59.90 rolls
	// 61 rolls will do
}
