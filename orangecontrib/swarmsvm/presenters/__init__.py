"""What the widgets show and send, worked out without Qt."""
