package certificate

// An engine that writes millions of steps encodes each as it goes, and joins
// them at the end. The result is what [Encode] gives.

// Header returns the start of an encoded proof of so many steps.
func Header(steps int) []byte { return appendCount([]byte{Version}, steps) }

// AppendStep appends the stored form of a step.
func AppendStep(out []byte, s *Step) []byte { return appendStep(out, s) }
