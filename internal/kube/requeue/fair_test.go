package requeue

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
)

func TestGroupsTakeTurns(t *testing.T) {
	q := FairQueue(func(req string) byte { return req[0] }, 1)("", workqueue.DefaultTypedControllerRateLimiter[string]())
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

func TestGroupAtItsLimitLeavesWorkersForOthers(t *testing.T) {
	q := FairQueue(func(req string) byte { return req[0] }, 2)("", workqueue.DefaultTypedControllerRateLimiter[string]())
	defer q.ShutDown()
	expect := func(want string) {
		t.Helper()
		var got []string
		for q.Len() > 0 {
			req, _ := q.Get()
			got = append(got, req)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for req := range strings.FieldsSeq("a1 a2 a3 a4 b1") {
		q.Add(req)
	}
	expect("a1 b1 a2")
	q.Add("a1")
	q.Add("b2")
	expect("b2")
	q.Done("a1")
	expect("a3")
	q.Done("a2")
	q.Done("a3")
	expect("a4 a1")
}

func TestAPassReplacesTheDelayOfTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := FairQueue(func(req string) byte { return req[0] }, 9)("", workqueue.DefaultTypedControllerRateLimiter[string]())
		defer q.ShutDown()
		after := func(d time.Duration, want string) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			var got []string
			for q.Len() > 0 {
				req, _ := q.Get()
				got = append(got, req)
				q.Done(req)
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		q.AddAfter("woken", 5*time.Minute)
		q.AddAfter("waiting", 5*time.Minute)
		q.AddAfter("waiting", time.Hour)
		q.AddAfter("hastened", time.Hour)
		q.AddAfter("hastened", time.Minute)
		q.Add("woken")
		after(0, "woken")
		after(time.Minute, "hastened")
		after(4*time.Minute, "waiting")
		q.AddAfter("waiting", time.Minute)
		after(2*time.Hour, "waiting")
	})
}
