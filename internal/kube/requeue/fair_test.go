package requeue

import (
	"strings"
	"testing"

	"k8s.io/client-go/util/workqueue"
)

func TestGroupsTakeTurns(t *testing.T) {
	q := FairQueue(func(req string) byte { return req[0] })("", workqueue.DefaultTypedControllerRateLimiter[string]())
	defer q.ShutDown()
	for req := range strings.FieldsSeq("a1 a2 a3 a4 a2 b1 c1 b2") {
		q.Add(req)
	}
	var order []string
	for q.Len() > 0 {
		req, _ := q.Get()
		order = append(order, req)
		if q.Done(req); req == "a3" {
			q.Add("b3")
		}
	}
	if got := strings.Join(order, " "); got != "a1 b1 c1 a2 b2 a3 a4 b3" {
		t.Errorf("got %s", got)
	}
}
