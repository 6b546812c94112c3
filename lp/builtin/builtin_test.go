package builtin_test

import (
	"testing"

	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/lptest"
)

func TestConformance(t *testing.T) { lptest.Run(t, builtin.New()) }
