package digraph

// Queue is a binary heap of vertices, the least key first, and of equal keys the least vertex.
// A vertex may be in it more than once.
// The heap of the standard library would take several times as long, for its interfaces.
type Queue struct{ items []item }

type item struct {
	key    float64
	vertex int32
}

func (a item) before(b item) bool { return a.key < b.key || a.key == b.key && a.vertex < b.vertex }

// Len is the number of vertices in the queue.
func (q *Queue) Len() int { return len(q.items) }

// Push adds a vertex.
func (q *Queue) Push(v int32, key float64) {
	at := len(q.items)
	q.items = append(q.items, item{})
	for ; at > 0 && (item{key, v}).before(q.items[(at-1)/2]); at = (at - 1) / 2 {
		q.items[at] = q.items[(at-1)/2]
	}
	q.items[at] = item{key, v}
}

// Pop takes out a vertex of least key.
func (q *Queue) Pop() (v int32, key float64) {
	n := len(q.items) - 1
	top, last, at := q.items[0], q.items[n], 0
	for child := 1; child < n; child = 2*at + 1 {
		if child+1 < n && q.items[child+1].before(q.items[child]) {
			child++
		}
		if !q.items[child].before(last) {
			break
		}
		q.items[at], at = q.items[child], child
	}
	q.items[at] = last
	q.items = q.items[:n]
	return top.vertex, top.key
}
