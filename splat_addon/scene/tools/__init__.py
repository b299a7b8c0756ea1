"""What the editing operators do, as functions that a script can call too."""
