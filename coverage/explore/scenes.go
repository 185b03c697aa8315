package explore

import (
	"cmp"
	"slices"

	"proofmap/coverage/feed"
)

// An ascent over scenes takes steps of this share of each variable's range, and
// enough of them to cross it.
const (
	sceneStep     = 0.05
	scenePatience = 25
)

// A stroll moves the variables of a spec, within their ranges and its assumption.
type stroll struct {
	*lane
	scenes      *feed.Scenes
	camera      *feed.Camera
	step        float64
	taken       int
	exact       []float64 // the image before it was rounded
	last, older []float64 // earlier scenes of this ascent
}

func newStroll(scenes *feed.Scenes, o Options, l *lane) *stroll {
	return &stroll{lane: l, scenes: scenes, camera: scenes.NewCamera(), step: cmp.Or(o.Step, sceneStep)}
}

func (w *stroll) begin() {
	w.camera.Shoot(&w.item)
	w.develop()
	w.taken = 0
}

func (w *stroll) develop() {
	w.exact = append(w.exact[:0], w.item.Image...)
	feed.Quantise(w.item.Image)
}

func (w *stroll) climb(gradient []float64) bool {
	slopes, scene := w.camera.Pull(gradient), w.item.Scene
	for i, v := range w.scenes.Variables {
		if blocked := scene[i] == v.Lo && slopes[i] < 0 || scene[i] == v.Hi && slopes[i] > 0; blocked || v.Values != nil {
			slopes[i] = 0
		}
		slopes[i] *= v.Hi - v.Lo
	}
	if w.taken++; w.taken > scenePatience || !normalise(slopes) {
		return false
	}
	w.older, w.last = w.last, slices.Clone(scene)
	for i, v := range w.scenes.Variables {
		scene[i] = v.Move(scene[i], w.step*slopes[i])
	}
	if slices.Equal(scene, w.older) || !w.camera.Shoot(&w.item) {
		return false
	}
	w.develop()
	return true
}

func (w *stroll) restart() { w.jump() }

func (w *stroll) jump() {
	if !w.camera.ShootAnywhere(&w.item, w.rng) {
		copy(w.item.Scene, w.seed.Scene)
		w.camera.Shoot(&w.item)
	}
	w.develop()
	w.taken = 0
}

func (w *stroll) describe() string { return w.scenes.Describe(w.item.Scene) }
