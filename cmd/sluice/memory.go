package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Rendering makes much garbage, and no single GOGC suits every fleet: a small fleet would
// spend its time collecting, or a large one would need twice its heap. So garbage gets a
// fixed budget, which shrinks to a share of the heap as the heap nears softLimit.
const (
	garbageBytes      = 192 << 20
	softLimit         = 448 << 20
	minGarbagePercent = 30
)

// paceCollector sets GOGC anew after each collection, unless the user has set it.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), garbageBytes/8)
	percent := 100 * min(garbageBytes, softLimit-min(heap, softLimit)) / heap
	debug.SetGCPercent(max(minGarbagePercent, int(percent))) //nolint:gosec // It is at most 800.
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
