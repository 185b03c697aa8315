package memory

import "unsafe"

// minHuge is the least size, in bytes, that holds a whole huge page however it is aligned.
const minHuge = 4 << 20

// Make is make for a buffer that is about to be filled. A large one gets huge pages if the
// system has them: faulting in small ones takes a tenth of a large network's time.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	if size := uintptr(capacity) * unsafe.Sizeof(s[0]); size >= minHuge {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size))
	}
	return s
}
