package kernel

import "math"

//go:generate go run ./gen -family adam -pkg kernel -out adam_gen_amd64.s -stubs adam_gen_amd64.go

// gradientFloor is too small to move a weight. It keeps the sums of a weight
// that gets no gradient from decaying into subnormal numbers, which are slow.
const gradientFloor = 1e-40

// Adam adds each gradient, and its square, to sums that decay by beta1 and
// beta2, and takes rate·mean/(√square + epsilon) from the weight. It resets the
// gradients for the next step. The slices have one length.
func Adam(w, gradient, mean, square []float64, beta1, beta2, rate, epsilon float64) {
	gradient, mean, square = gradient[:len(w)], mean[:len(w)], square[:len(w)]
	if adam := active.adam; adam != nil && len(w) > 0 {
		adam(&w[0], &gradient[0], &mean[0], &square[0], len(w), beta1, beta2, rate, epsilon, gradientFloor)
		return
	}
	for i, g := range gradient {
		mean[i] = beta1*mean[i] + g
		square[i] = beta2*square[i] + g*g
		w[i] -= rate * mean[i] / (math.Sqrt(square[i]) + epsilon)
		gradient[i] = gradientFloor
	}
}
