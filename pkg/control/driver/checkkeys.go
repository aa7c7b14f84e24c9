package driver

// CheckKeys returns the error with which `press` would refuse keys, for a command that should
// fail before it connects.
func (o Options) CheckKeys(keys string) error {
	_, err := (&client{Driver: &Driver{options: o}}).chords(keys, nil)
	return err
}
