package main

import (
	"fmt"
	"math"
	"strings"
)

// The plot's frame, in pixels, and its axes, in powers of ten.
const (
	left, right, top, bottom = 80.0, 620.0, 40.0, 340.0
	firstSecond, lastSecond  = -3.0, 2.0
	leastGap, mostGap        = -6.0, 0.0
)

var colours = []string{"#0072b2", "#009e73", "#e69f00", "#cc79a7"}

func scale(value, lowExponent, highExponent, from, to float64) float64 {
	exponent := max(lowExponent, min(math.Log10(value), highExponent))
	return from + (to-from)*(exponent-lowExponent)/(highExponent-lowExponent)
}

func xOf(seconds float64) float64 { return scale(seconds, firstSecond, lastSecond, left, right) }
func yOf(gap float64) float64     { return scale(gap, leastGap, mostGap, bottom, top) }

// plot draws the gap against time, of the search and of the textbook model.
func plot(blocks []comparison) string {
	var w strings.Builder
	w.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 390" font-family="sans-serif" font-size="13">` + "\n")
	w.WriteString(`<rect width="780" height="390" fill="white"/>` + "\n")
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(&w, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, words)
	}
	line := func(path, colour string, width int, dashed bool) {
		dashes := "none"
		if dashed {
			dashes = "6 4"
		}
		fmt.Fprintf(&w, `<path d="%s" fill="none" stroke="%s" stroke-width="%d" stroke-dasharray="%s"/>`+"\n", path, colour, width, dashes)
	}
	text(left, 22, "start", "Gap between the best plan and the lower bound")
	text((left+right)/2, bottom+40, "middle", "seconds")
	for e := firstSecond; e <= lastSecond; e++ {
		s := math.Pow(10, e)
		line(fmt.Sprintf("M%.0f %.0fV%.0f", xOf(s), top, bottom), "#ddd", 1, false)
		text(xOf(s), bottom+20, "middle", short(s, 1))
	}
	for e := leastGap; e <= mostGap; e++ {
		gap, label := math.Pow(10, e), "proven"
		if e > leastGap {
			label = percent(gap)
		}
		line(fmt.Sprintf("M%.0f %.0fH%.0f", left, yOf(gap), right), "#ddd", 1, false)
		text(left-8, yOf(gap)+4, "end", label)
	}
	key := func(i int, colour, label string, dashed bool) {
		y := top + 10 + 24*float64(i)
		line(fmt.Sprintf("M%.0f %.0fh26", right+20, y), colour, 2, dashed)
		text(right+54, y+4, "start", label)
	}
	for i, b := range blocks {
		key(i, colours[i], b.name, false)
		line(steps(b.search.Trace), colours[i], 2, false)
		line(steps(b.plain.Trace), colours[i], 2, true)
	}
	key(len(blocks)+1, "#444", "the search", false)
	key(len(blocks)+2, "#444", "textbook", true)
	return w.String() + "</svg>\n"
}

// steps is the path of a trace, without the points that move less than a pixel.
func steps(trace []sample) string {
	var path strings.Builder
	last := 0.0
	for i, s := range trace {
		x, y := xOf(s.Seconds), math.Round(yOf(s.Gap))
		if i == 0 {
			fmt.Fprintf(&path, "M%.0f %.0f", x, y)
		} else if y != last || i == len(trace)-1 {
			fmt.Fprintf(&path, "H%.0fV%.0f", x, y)
		}
		last = y
	}
	return path.String()
}
