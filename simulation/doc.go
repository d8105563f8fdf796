// Package simulation tests Sluice's decisions against random histories.
//
// It runs the code that decides, with a fake clock and no server: the API server, Git and
// the clusters are values in memory. People edit, vote and undo, errors come and go,
// caches lag, and the manager loses its memory and its store. A model that shares no code
// with the decisions judges every plan and every commit, and each history must end with
// the whole fleet published.
//
// A history depends on its seed alone. To read one:
//
//	go test ./simulation -seed 17 -v
package simulation
