package notify

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// NotificationFailed is the reason of the event for a message that is given up.
const NotificationFailed = "NotificationFailed"

const (
	// maxQueued messages wait for one receiver.
	maxQueued = 256
	attempts  = 4
)

// Sender delivers messages to webhooks. A receiver is a Secret. Each has a queue
// and a goroutine of its own while it has messages, so none waits for another.
type Sender struct {
	secrets  client.Reader
	recorder events.EventRecorder
	http     *http.Client
	// timeout bounds one attempt. pause follows the first, and then doubles.
	timeout, pause time.Duration

	// wake tells Start that there is a receiver in idle.
	wake   chan struct{}
	mu     sync.Mutex
	queues map[client.ObjectKey][]message
	// idle receivers have messages, and no goroutine yet.
	idle []client.ObjectKey
}

type message struct {
	set    *v1alpha1.PackageVariantSet
	reason string
	body   []byte
}

// NewSender returns a Sender that delivers once it is started.
func NewSender(secrets client.Reader, recorder events.EventRecorder) *Sender {
	return &Sender{
		secrets: secrets, recorder: recorder,
		// A redirect would take a signed message to a place that nobody chose.
		http:    &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		timeout: 10 * time.Second, pause: time.Second,
		wake: make(chan struct{}, 1), queues: map[client.ObjectKey][]message{},
	}
}

// Send queues e for each webhook of set, which must not change afterwards. It
// does not block.
func (s *Sender) Send(set *v1alpha1.PackageVariantSet, e conditions.Event) {
	now := time.Now()
	for _, hook := range set.Spec.Notify {
		receiver := client.ObjectKey{Namespace: set.Namespace, Name: hook.SecretRef.Name}
		body, err := payload(hook.Format, set, e, now)
		m := message{set, e.Reason, body}
		if err == nil {
			err = s.enqueue(receiver, m)
		}
		if err != nil {
			s.giveUp(receiver, m, err)
		}
	}
}

func (s *Sender) enqueue(receiver client.ObjectKey, m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, served := s.queues[receiver]
	if len(queue) >= maxQueued {
		return fmt.Errorf("%d earlier messages still wait for it", maxQueued)
	}
	s.queues[receiver] = append(queue, m)
	if !served {
		s.idle = append(s.idle, receiver)
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// Start delivers until ctx ends. What is queued then is lost.
func (s *Sender) Start(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.wake:
		}
		s.mu.Lock()
		for _, receiver := range s.idle {
			workers.Go(func() { s.drain(ctx, receiver) })
		}
		s.idle = nil
		s.mu.Unlock()
	}
}

func (s *Sender) drain(ctx context.Context, receiver client.ObjectKey) {
	for m, ok := s.next(receiver); ok && ctx.Err() == nil; m, ok = s.next(receiver) {
		if err := s.deliver(ctx, receiver, m.body); err != nil && ctx.Err() == nil {
			s.giveUp(receiver, m, err)
		}
	}
}

// next takes a receiver's oldest message, or else ends its queue.
func (s *Sender) next(receiver client.ObjectKey) (message, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.queues[receiver]
	if len(queue) == 0 {
		delete(s.queues, receiver)
		return message{}, false
	}
	s.queues[receiver] = queue[1:]
	return queue[0], true
}

func (s *Sender) giveUp(receiver client.ObjectKey, m message, err error) {
	// The recorder merges events that differ only in their note, so the Secret
	// and the message's reason are given as fields too.
	secret := &corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: receiver.Namespace, Name: receiver.Name}
	s.recorder.Eventf(m.set, secret, corev1.EventTypeWarning, NotificationFailed, "Notify"+m.reason,
		"the webhook of Secret %s did not get %s: %s", text.Line(receiver.Name, 253), m.reason, text.Line(err.Error(), 512))
}
