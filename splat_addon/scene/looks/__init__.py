"""What an object's settings do to its splats: crops, grades, effects and tints."""
