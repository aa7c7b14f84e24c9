package httpapi

// LeaveRoom uses up all but n bytes of the bodies' budget, which is slow to fill for real.
func (f *Face) LeaveRoom(n int64) { f.bodies.Store(maxBodies - n) }
