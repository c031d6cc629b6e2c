"""`verify --fix`: run a command without and with the fixes, and keep those that it proves."""
