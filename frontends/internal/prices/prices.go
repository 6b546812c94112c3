// Package prices holds the price lists of the front ends, and writes costs as money.
package prices

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report/page"
)

// Format is that of a cost file, which has the prices as one section.
const Format = "coplan-costs/1"

// DefaultName is the price list used where none is named.
const DefaultName = "aws-fargate-us-east-1"

// List is a price list.
type List struct {
	// PriceList names Prices: a built-in list or a file.
	PriceList string
	// Prices are in dollars. A CPU operation is a nanosecond.
	Prices memo.Prices
}

// Default returns the list called [DefaultName]: on-demand prices per vCPU-second and GiB-second.
// Reading a byte counts as a tenth of a nanosecond, and a task's own disk is free.
func Default() List {
	return List{DefaultName, memo.Prices{
		CPUOp: 1.1244e-14, ScannedByte: 1.1244e-15, MemoryByteSecond: 1.235e-6 / (1 << 30),
		ProvisionedCoreSecond: 1.1244e-5, ProvisionedMemoryByteSecond: 1.235e-6 / (1 << 30),
	}}
}

// Read takes the "prices" section of a cost file: a list's name, or the prices to change.
func (l *List) Read(v document.Value) {
	switch {
	case v.IsObject():
		l.PriceList = v.Path()
		document.Numbers{
			"cpu_op":             &l.Prices.CPUOp,
			"scanned_byte":       &l.Prices.ScannedByte,
			"request":            &l.Prices.Request,
			"memory_byte_second": &l.Prices.MemoryByteSecond,
			"disk_byte_second":   &l.Prices.DiskByteSecond,

			"provisioned_memory_byte_second": &l.Prices.ProvisionedMemoryByteSecond,
			"provisioned_core_second":        &l.Prices.ProvisionedCoreSecond,
		}.Read(v.Object())
	case v.OneOf(DefaultName) == DefaultName:
		*l = Default()
	}
}

// SetPrices takes the prices of a built-in list, or of a file: a cost file, or
// its "prices" section alone.
func (l *List) SetPrices(nameOrPath string) error {
	if nameOrPath == DefaultName {
		*l = Default()
		return nil
	}
	doc, err := document.ReadOne(nameOrPath)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; the built-in price lists are: %s", err, DefaultName)
	} else if err != nil {
		return err
	}
	doc.Version(Format)
	if doc.Has("prices") || doc.Has("format") {
		l.Read(doc.Get("prices").Required())
	} else {
		l.Read(doc.Value)
	}
	return doc.Err()
}

// Money writes a cost per second as dollars a month.
func Money(perSecond float64) string {
	x := perSecond * page.SecondsPerMonth
	switch {
	case x < 1e-12:
		return "$0"
	case x < 1e-6 || x >= 1e12:
		return fmt.Sprintf("$%.2g", x)
	case x < 1:
		return "$" + strconv.FormatFloat(x, 'f', 2-int(math.Floor(math.Log10(x))), 64)
	case x < 1000:
		return fmt.Sprintf("$%.2f", x)
	}
	digits := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return "$" + digits
}
