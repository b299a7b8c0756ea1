"""The modifiers and generators that come with the add-on. Their GLSL is in shaders/effects/."""
